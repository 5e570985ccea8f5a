// A DLL with room for a container, in the section where nvcc puts one. A test writes it there.
#include <array>
#include <cstdint>

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
int cuInit(unsigned flags);
int cuDevicePrimaryCtxRetain(void** context, int device);
int cuModuleLoadData(void** module, const char* image);
int cuModuleGetFunction(void** function, void* module, const char* name);
int cuLaunchKernel(void*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                   uintptr_t, uintptr_t, uintptr_t);
int fake_private_load(void** module, const char* const* wrapper);
}
// NOLINTEND(readability-identifier-naming)

[[gnu::section(".nv_fatb")]] alignas(8) std::array<char, 1 << 20> container{
    "the container goes here"};

namespace {

template <class Load>
int run(Load load) {
  void* context = nullptr;
  void* module = nullptr;
  void* kernel = nullptr;
  cuInit(0);
  cuDevicePrimaryCtxRetain(&context, 0);
  if (const int error = load(&module)) return error;
  cuModuleGetFunction(&kernel, module, "kernel");
  return cuLaunchKernel(kernel, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10);
}

}  // namespace

extern "C" __declspec(dllexport) int run_kernels() {
  return run([](void** module) { return cuModuleLoadData(module, container.data()); });
}

extern "C" __declspec(dllexport) int run_as_old_runtime() {
  return run([](void** module) {
    const std::array<const char*, 2> wrapper{nullptr, container.data()};
    return fake_private_load(module, wrapper.data());
  });
}
