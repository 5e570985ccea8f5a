// One of the two modules of a program that is baked; PART is 1 or 2. What the kernels compute
// depends on whether multiplications and additions are fused.
#if PART == 1 && defined(__CUDACC_RDC__)
extern __device__ float gain;
__device__ float stir(float value);
#else
#ifndef __CUDACC_RDC__
namespace {
#endif
__device__ float gain = 1.37F;
__device__ __noinline__ float stir(float value) { return sinf(value) * gain + 0.11F; }
#ifndef __CUDACC_RDC__
}  // namespace
#endif
#endif

template <int Part>
__global__ void mix(float* values) {
  float value = values[threadIdx.x] + static_cast<float>(threadIdx.x * Part) * 0.3F;
  for (int step = 0; step < 50; ++step) value = stir(value) * value + gain;
  values[threadIdx.x] = value;
}

#if PART == 1
extern "C" void launch_first(float* values) { mix<1><<<1, 32>>>(values); }
#else
extern "C" void launch_second(float* values) { mix<2><<<1, 32>>>(values); }
#endif
