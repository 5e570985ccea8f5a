"""Builds a program of many modules that hold only PTX. It prints a sum of all kernels' results."""

import os
import subprocess
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

MODULE = """
#include <utility>
#ifndef KERNELS
#define KERNELS 1
#endif
template <int Number>
static __global__ void kernel(float* value) {
  float x = 1;
#pragma unroll
  for (int step = 0; step < STEPS; ++step) x = sinf(x * (*value + SEED + Number + step) + 0.5f);
  *value += x;
}
struct Module { void (*run)(float*); Module* next; };
extern Module* modules;
template <int... Number>
static void launch(float* value, std::integer_sequence<int, Number...>) {
  (kernel<Number><<<1, 1>>>(value), ...);
}
static void run(float* value) { launch(value, std::make_integer_sequence<int, KERNELS>()); }
static Module own{run, modules};
static Module* const registered = modules = &own;
"""
MAIN = """
#include <cstdio>
struct Module { void (*run)(float*); Module* next; };
Module* modules;
int main() {
  float* value = nullptr;
  cudaMallocManaged(&value, sizeof *value);
  for (Module* module = modules; module != nullptr; module = module->next) module->run(value);
  if (cudaGetLastError() != cudaSuccess || cudaDeviceSynchronize() != cudaSuccess) return 3;
  std::printf("%f\\n", *value);
}
"""
PTX_ONLY = ["-gencode", "arch=compute_75,code=compute_75"]


def build(
    folder: Path, modules: int, steps: int, *flags: str, targets: Sequence[str] = PTX_ONLY
) -> Path:
    """A kernel of 100 steps takes the driver about a second."""

    def nvcc(*arguments: str) -> None:
        subprocess.run(["nvcc", *targets, *flags, *arguments], cwd=folder, check=True)

    def compile_module(seed: int) -> str:
        (folder / f"{seed}.cu").write_text(MODULE)
        nvcc("-c", f"-DSEED={seed}", f"-DSTEPS={steps}", f"{seed}.cu")
        return f"{seed}.o"

    (folder / "main.cu").write_text(MAIN)
    with ThreadPoolExecutor() as pool:
        nvcc("-o", "many", "main.cu", *pool.map(compile_module, range(modules)))
    return folder / "many"


def compiling_power() -> float:
    """How many cores' worth this machine compiles at once.

    A virtual machine's cores may be halves of real ones, or shared with other machines.
    """
    cores = len(os.sched_getaffinity(0))
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "module.cu").write_text(MODULE)
        to_ptx = ["nvcc", "-ptx", "-arch=compute_75", "-DSEED=0", "-DSTEPS=100", "module.cu"]
        subprocess.run(to_ptx, cwd=folder, check=True)

        def seconds_for(copies: int) -> float:
            began = time.monotonic()
            ptxas = ["ptxas", "-arch=sm_90", "module.ptx", "-o", os.devnull]
            for process in [subprocess.Popen(ptxas, cwd=folder) for _ in range(copies)]:
                process.wait()
            return time.monotonic() - began

        alone, together = (min(seconds_for(copies) for _ in range(2)) for copies in (1, cores))
    return cores * alone / together


def describe_cores(power: float) -> str:
    return f"{len(os.sched_getaffinity(0))} cores, which compile {power:.1f} times as much as one"
