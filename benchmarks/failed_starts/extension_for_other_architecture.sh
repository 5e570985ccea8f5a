#!/usr/bin/env bash
# Report: https://github.com/facebookresearch/detectron2/issues/235
# Cause: A PyTorch extension was built on a machine with another GPU, and holds only sm_80 machine code and no PTX.
# Fix: Rebuild the extension for this GPU's compute capability.
# Needs: gpu
set -euo pipefail
export PYTHONDONTWRITEBYTECODE=1 CUDA_CACHE_PATH=$PWD/cache
arch=80
[[ ${FIXED:-} != 1 ]] || arch=90
cat >ops.cu <<'CU'
__global__ void align_boxes(float *boxes) { boxes[threadIdx.x] += 0.5f; }
extern "C" const char *forward(float *boxes) {
  align_boxes<<<1, 4>>>(boxes);
  cudaError_t status = cudaGetLastError();
  if (!status) status = cudaDeviceSynchronize();
  return status ? cudaGetErrorString(status) : nullptr;
}
CU
/usr/local/cuda/bin/nvcc -shared -Xcompiler -fPIC -gencode "arch=compute_$arch,code=sm_$arch" ops.cu -o _C.so
cat >detect.py <<'PY'
import ctypes, torch
ops = ctypes.CDLL("./_C.so")
ops.forward.restype = ctypes.c_char_p
boxes = torch.zeros(4, device="cuda")
if error := ops.forward(ctypes.c_void_p(boxes.data_ptr())):
    raise RuntimeError("CUDA error: " + error.decode())
print(boxes)
PY
exec "$@" python3 detect.py
