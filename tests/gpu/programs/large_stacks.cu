// Runs out of memory through stacks alone: by a "kernel", a "limit" that is refused, or a "reserve"
// that leaves no room for an allocation.
#include <cstdio>
#include <string_view>

__global__ void histogram(unsigned* values) {
  unsigned counts[120'000] = {};
  ++counts[values[0] % 120'000];
  values[1] = counts[values[2] % 120'000];
}

int main(int, char** words) {
  const std::string_view way = words[1];
  unsigned* values = nullptr;
  size_t unused = 0;
  size_t total = 0;
  cudaMemGetInfo(&unused, &total);
  // Whatever the GPU's size, this leaves 40 GiB.
  cudaMalloc(&values, unused - (size_t{40} << 30));
  cudaError_t error = cudaSuccess;
  if (way == "kernel") {
    histogram<<<1, 1>>>(values);
    error = cudaGetLastError();
  } else {
    error = cudaDeviceSetLimit(cudaLimitStackSize, size_t{way == "limit" ? 400U : 100U} << 10);
    if (error == cudaSuccess) error = cudaMalloc(&values, size_t{30} << 30);
  }
  if (error != cudaSuccess) fprintf(stderr, "%s\n", cudaGetErrorString(error));
  return error;
}
