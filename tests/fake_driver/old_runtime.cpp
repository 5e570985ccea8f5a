// Stands in for the libcudart of CUDA 10 or 11: it loads each module through a private entry point.
#include <cstddef>
#include <cstdint>

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" {
int cuInit(unsigned flags);
int cuDevicePrimaryCtxRetain(void** context, int device);
int fake_private_load(void** module, void* wrapper);
int cuModuleGetFunction(void** function, void* module, const char* name);
int cuLaunchKernel(void*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                   uintptr_t, uintptr_t, uintptr_t);

static void* newest_wrapper = nullptr;

void* __cudaRegisterFatBinary(void* wrapper) { return newest_wrapper = wrapper; }
void __cudaRegisterFatBinaryEnd() {}
void __cudaRegisterFunction() {}
int cudaDeviceSynchronize() { return 0; }

int cudaMalloc(void** memory, size_t /*size*/) {
  const int result = cuInit(0);
  return result != 0 ? result : cuDevicePrimaryCtxRetain(memory, 0);
}

int cudaLaunchKernel() {
  void* module = nullptr;
  void* function = nullptr;
  if (const int result = fake_private_load(&module, newest_wrapper)) return result;
  cuModuleGetFunction(&function, module, "kernel");
  return cuLaunchKernel(function, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10);
}
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
