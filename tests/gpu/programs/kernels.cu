// One module of device code. NAME is the function that launches it, and HEAVY_KERNELS sets how
// long it takes to compile: about a second for each.
#include <utility>

#ifndef HEAVY_KERNELS
#define HEAVY_KERNELS 0
#endif

#define JOIN_TOKENS(a, b) a##b
#define JOIN(a, b) JOIN_TOKENS(a, b)

extern "C" __global__ void JOIN(NAME, _kernel)(float* values) {
  if (values != nullptr) values[threadIdx.x] += 1;
}

template <int Seed>
__global__ void JOIN(NAME, _heavy)(float* values) {
  float value = values[threadIdx.x];
#pragma unroll
  for (int step = 0; step < 100; ++step) value = sinf(value * (Seed + step) + 0.5F);
  values[threadIdx.x] = value;
}

template <int... Seed>
static void launch_heavy([[maybe_unused]] float* values, std::integer_sequence<int, Seed...>) {
  (JOIN(NAME, _heavy) < Seed > <<<1, 32>>>(values), ...);
}

// The first launch happens while a graph is captured, which a stray driver call would break.
extern "C" int JOIN(NAME, _in_graph)(float* values) {
  cudaStream_t stream = nullptr;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t runnable = nullptr;
  cudaStreamCreate(&stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  JOIN(NAME, _kernel)<<<1, 32, 0, stream>>>(values);
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiateWithFlags(&runnable, graph, 0);
  cudaGraphLaunch(runnable, stream);
  cudaStreamSynchronize(stream);
  return cudaGetLastError();
}

extern "C" int NAME(float* values, int launches) {
  launch_heavy(values, std::make_integer_sequence<int, HEAVY_KERNELS>());
  for (int i = 0; i < launches; ++i) JOIN(NAME, _kernel)<<<1, 32>>>(values);
  const cudaError_t error = cudaGetLastError();
  return error != cudaSuccess ? error : cudaDeviceSynchronize();
}
