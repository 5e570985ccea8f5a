// A program that starts slowly when it is built without machine code for the GPU at hand:
// the driver needs about a second to compile each of its kernels.
#include <cstdio>

template <int Seed>
__global__ void iterate(float* values) {
  float value = values[threadIdx.x];
#pragma unroll
  for (int step = 0; step < 100; ++step) value = sinf(value * (Seed + step) + 0.5F);
  values[threadIdx.x] = value;
}

int main() {
  constexpr int count = 32;
  float* values = nullptr;
  cudaMalloc(&values, count * sizeof(float));
  cudaMemset(values, 0, count * sizeof(float));
  iterate<1><<<1, count>>>(values);
  iterate<2><<<1, count>>>(values);
  iterate<3><<<1, count>>>(values);
  float result = 0;
  cudaMemcpy(&result, values, sizeof result, cudaMemcpyDeviceToHost);
  const cudaError_t error = cudaGetLastError();
  if (error != cudaSuccess) {
    std::fprintf(stderr, "slow_start: %s\n", cudaGetErrorString(error));
    return 1;
  }
  std::printf("result: %f\n", result);
}
