// The first module, for clang. It includes no header, since an old clang cannot read a new
// toolkit's.
struct dim3 {
  constexpr dim3(unsigned count = 1) : x(count) {}
  unsigned x;
  unsigned y = 1;
  unsigned z = 1;
};

extern "C" unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, unsigned long shared = 0,
                                                void* stream = nullptr);
extern "C" int cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments,
                                unsigned long shared, void* stream);

__attribute__((global)) void clang_mix(float* values) {
  float value = values[0] + 0.3F;
  for (int step = 0; step < 50; ++step) value = value * 0.97F + 1.37F / (value + 2);
  values[0] = value;
}

extern "C" void launch_first(float* values) {
  void* arguments[] = {&values};
  cudaLaunchKernel(reinterpret_cast<const void*>(clang_mix), 1, 1, arguments, 0, nullptr);
}
