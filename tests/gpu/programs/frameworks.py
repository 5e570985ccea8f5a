"""usage: frameworks.py NAME

Has a framework compile and run a kernel. The result goes to stdout. To stderr goes "measured" and
the seconds of the step that holds the compilers' work, by a measure that is not jitprobe's.
"""

import contextlib
import math
import resource
import sys
import time


WAVES = """extern "C" __global__ void waves(float* values) {
  float x = values[0];
  #pragma unroll
  for (int step = 0; step < 100; ++step) x = sinf(x * step + 0.5f);
  values[0] = x;
}"""


def children_cpu():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


@contextlib.contextmanager
def measured(clock=time.monotonic):
    start = clock()
    yield
    print("measured", clock() - start, file=sys.stderr)


def pytorch():
    import torch

    ones = torch.ones(64, 64, device="cuda")
    print((ones @ ones).sum().item())
    image = torch.ones(1, 3, 32, 32, device="cuda")
    print(torch.nn.functional.conv2d(image, torch.ones(4, 3, 3, 3, device="cuda")).sum().item())
    values = ones + 1
    values.sum().item()
    with measured():
        result = torch.special.zeta(values, values)
    print(result.sum().item())


def torch_compile():
    import torch

    def waves(x):
        for step in range(1, 9):
            x = torch.lgamma(torch.sin(x * step) + 2)
        return x

    with measured(children_cpu):
        print(
            torch.compile(waves)(torch.ones(256, device="cuda", dtype=torch.float64)).sum().item()
        )


def torch_extension():
    import torch
    from torch.utils.cpp_extension import load_inline

    with measured(children_cpu):
        load_inline("waves", "", WAVES, is_python_module=False, no_implicit_headers=True)
    print(torch.ones(8, device="cuda").sum().item())


def triton():
    import torch
    import triton
    import triton.language as tl

    globals()["tl"] = tl

    @triton.jit
    def waves(pointer):
        places = pointer + tl.arange(0, 128)
        x = tl.load(places)
        for step in tl.static_range(40):
            x = tl.sin(x * step + 0.5)
        tl.store(places, x)

    values = torch.ones(128, device="cuda")
    with measured(children_cpu):
        waves[(1,)](values)
    print(values.sum().item())


def cupy():
    import cupy

    values = cupy.asarray([1.0], dtype="float32")
    kernel = cupy.RawKernel(WAVES, "waves")
    with measured():
        kernel.compile()
    kernel((1,), (1,), (values,))
    print(values.get())


def jax():
    import jax

    def waves(x):
        for step in range(40):
            x = jax.numpy.sin(x * step + 0.5)
        return x

    with measured(children_cpu):
        print(jax.jit(waves)(jax.device_put(jax.numpy.asarray(list(range(256)), "float32")))[1])


def numba():
    import numpy

    # numba-cuda still names this alias, which NumPy has dropped.
    numpy.row_stack = numpy.vstack
    from numba import cuda
    from numba.cuda.codegen import CUDACodeLibrary

    compiling = []

    def timed(method):
        def timed_method(*arguments, **options):
            with contextlib.nullcontext() if compiling else measured():
                compiling.append(method)
                result = method(*arguments, **options)
                compiling.pop()
            return result

        return timed_method

    for name in ("get_asm_str", "get_ltoir", "get_cubin"):
        setattr(CUDACodeLibrary, name, timed(getattr(CUDACodeLibrary, name)))
    steps = "".join(f"    x = math.sin(x * {step} + 0.5)\n" for step in range(60))
    scope = {"math": math}
    exec(f"def waves(values):\n    x = values[0]\n{steps}    values[0] = x", scope)
    values = cuda.to_device(numpy.ones(1))
    cuda.jit(scope["waves"])[1, 1](values)
    print(values.copy_to_host())


globals()[sys.argv[1]]()
