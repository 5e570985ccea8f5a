"""An image's segmentation with CuPy's ndimage, up to its first count of objects."""

import cupy
from cupyx.scipy import ndimage, signal

image = cupy.random.default_rng(0).random((2048, 2048), dtype=cupy.float32)
image = signal.fftconvolve(ndimage.median_filter(image, 5), cupy.ones((9, 9)) / 81, mode="same")
edges = ndimage.gaussian_gradient_magnitude(ndimage.rotate(image, 10, reshape=False), 2)
labels, count = ndimage.label(ndimage.binary_opening(edges > cupy.percentile(edges, 80)))
print("ready", count, ndimage.sum_labels(image, labels, cupy.arange(1, 9)).max(), flush=True)
