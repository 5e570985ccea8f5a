// C++ starts with one planted activity each: starts CASE [fixed].
#include <chrono>
#include <cmath>
#include <cstdio>
#include <string_view>
#include <vector>

__global__ void first_kernel() {}

// In another module, which is loaded by itself.
void launch_late_kernel();

__global__ void long_kernel(long long cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) {
  }
}

struct Timer {
  std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();
  ~Timer() {
    std::printf("planted %f\n",
                std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
};

void pins_buffers(bool is_fixed) {
  const Timer timer;
  for (int count = is_fixed ? 1 : 16; count > 0; --count) {
    void* buffer = nullptr;
    cudaMallocHost(&buffer, size_t{is_fixed ? 8U : 256U} << 20U);  // planted
  }
}

void builds_a_table(bool is_fixed, float* on_gpu) {
  std::vector<float> table(size_t{4} << 20U);
  {
    const Timer timer;
    for (int round = is_fixed ? 0 : 40; round > 0; --round) {
      for (size_t at = 0; at < table.size(); ++at)
        table[at] += std::sin(at * 0.1 + round);  // planted
    }
  }
  cudaMemcpy(on_gpu, table.data(), table.size() * sizeof(float), cudaMemcpyHostToDevice);
}

void loads_behind_a_kernel(bool is_fixed) {
  if (is_fixed) launch_late_kernel();
  long_kernel<<<1, 1>>>(3'000'000'000);
  const Timer timer;
  launch_late_kernel();  // planted
}

int main(int argc, char** argv) {
  float* on_gpu = nullptr;
  cudaMalloc(&on_gpu, size_t{16} << 20U);
  first_kernel<<<1, 1>>>();
  cudaDeviceSynchronize();
  const std::string_view name = argv[1];
  if (name == "pins_buffers") pins_buffers(argc > 2);
  if (name == "builds_a_table") builds_a_table(argc > 2, on_gpu);
  if (name == "loads_behind_a_kernel") loads_behind_a_kernel(argc > 2);
  return cudaDeviceSynchronize();
}
