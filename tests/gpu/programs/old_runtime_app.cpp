// Uses an old CUDA runtime as a program that an old nvcc built does, with the fat binary FATBIN.
// Built as a library too. usage: old_runtime_app LIBCUDART STEP...
//
//   launch           run its own kernel
//   dlopen LIBRARY   load such a library, and run its kernel
//   npp LIBRARY      threshold an image with that libnppitc
#include <dlfcn.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <string_view>

asm(".pushsection .nv_fatbin,\"a\"\n.balign 8\nown_fatbin:\n.incbin \"" FATBIN "\"\n.popsection");
extern "C" [[gnu::visibility("hidden")]] const char own_fatbin;

namespace {

struct Wrapper {
  int magic;
  int version;
  const void* container;
  const void* unused;
};
[[gnu::section(".nvFatBinSegment")]] Wrapper wrapper{0x466243b1, 1, &own_fatbin, nullptr};

struct Dimensions {
  unsigned x;
  unsigned y;
  unsigned z;
};

struct Size {
  int width;
  int height;
};

template <class Result, class... Arguments>
Result call(const char* library, const char* name, Arguments... arguments) {
  void* function = dlsym(dlopen(library, RTLD_NOW), name);
  if (function == nullptr) {
    std::printf("%s is not in %s\n", name, library);
    std::exit(4);
  }
  return reinterpret_cast<Result (*)(Arguments...)>(function)(arguments...);
}

}  // namespace

extern "C" int launch_own_kernel(const char* runtime, void* values) {
  static char host_stub = 0;
  void* module = call<void*>(runtime, "__cudaRegisterFatBinary", &wrapper);
  call<void>(runtime, "__cudaRegisterFunction", module, &host_stub, KERNEL, KERNEL, -1, nullptr,
             nullptr, nullptr, nullptr, nullptr);
  call<void>(runtime, "__cudaRegisterFatBinaryEnd", module);
  std::array<void*, 1> arguments{&values};
  return call<int>(runtime, "cudaLaunchKernel", &host_stub, Dimensions{1, 1, 1},
                   Dimensions{32, 1, 1}, arguments.data(), size_t{0}, nullptr);
}

int main(int argc, char** argv) {
  const char* runtime = argv[1];
  void* values = nullptr;
  int error = call<int>(runtime, "cudaMalloc", &values, size_t{64} * 64);
  for (int i = 2; i < argc && error == 0; ++i) {
    const std::string_view step = argv[i];
    if (step == "launch") error = launch_own_kernel(runtime, values);
    if (step == "dlopen") error = call<int>(argv[++i], "launch_own_kernel", runtime, values);
    if (step == "npp")
      error = call<int>(argv[++i], "nppiThreshold_8u_C1IR", values, 64, Size{64, 64}, 3, 0);
  }
  if (error == 0) error = call<int>(runtime, "cudaDeviceSynchronize");
  std::printf("result %d\n", error);
  return error == 0 ? 0 : 3;
}
