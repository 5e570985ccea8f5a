#!/usr/bin/env bash
# Report: https://github.com/WasmEdge/WasmEdge/issues/3125
# Cause: The llama.cpp back end (a stand-in here) holds only PTX for this GPU, from a newer toolkit than the driver's compiler accepts, which gives error 222.
# Fix: Use a build made with a toolkit that is no newer than the driver.
# Needs: gpu
set -euo pipefail
export CUDA_CACHE_PATH=$PWD/cache
ulimit -c 0
cat >backend.cu <<'CU'
#include <cstdio>
#include <cstdlib>
static void check(cudaError_t status) {
  if (status) fprintf(stderr, "CUDA error %d: %s\n", status, cudaGetErrorString(status)), abort();
}
__global__ void rms_norm(float *row) { row[threadIdx.x] = rsqrtf(threadIdx.x + 1.0f); }
int main() {
  float *row;
  check(cudaMalloc(&row, 32 * sizeof *row));
  rms_norm<<<1, 32>>>(row);
  check(cudaGetLastError());
  check(cudaDeviceSynchronize());
  puts("warm-up done");
}
CU
/usr/local/cuda/bin/nvcc --no-compress -gencode arch=compute_80,code=compute_80 backend.cu -o llama-server
# Mark the PTX as ISA 9.2 (CUDA 13.2), in its text and in its fat binary entry.
[[ ${FIXED:-} == 1 ]] || python3 - <<'PY'
image = bytearray(open("llama-server", "rb").read())
text = image.index(b".version 9.0")
entry = image.rindex(b"\0\0\x09\0\x50\0\0\0", 0, text)
image[text + 11], image[entry] = ord("2"), 2
open("llama-server", "wb").write(image)
PY
exec "$@" ./llama-server
