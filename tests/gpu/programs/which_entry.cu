// Prints the error of a launch, and which build of the kernel ran: __CUDA_ARCH__ / 10, plus 1000
// for an 'a' target. With an argument, the kernel is taken from that fat binary instead.
#include <cstdio>

extern "C" __global__ void mark(int* result) {
#if defined(__CUDA_ARCH_FEAT_SM90_ALL)
  *result = 1090;
#elif defined(__CUDA_ARCH__)
  *result = __CUDA_ARCH__ / 10;
#endif
}

// From kernels.cu, if that is linked in.
extern "C" __attribute__((weak)) int other(float* values, int launches);

int main(int argc, char** argv) {
  int* result = nullptr;
  cudaError_t error = cudaMalloc(&result, sizeof(int));
  const void* kernel = reinterpret_cast<const void*>(mark);
#if CUDART_VERSION >= 12080
  if (argc > 1) {
    cudaLibrary_t library = nullptr;
    cudaKernel_t loaded = nullptr;
    error = cudaLibraryLoadFromFile(&library, argv[1], nullptr, nullptr, 0, nullptr, nullptr, 0);
    if (error == cudaSuccess) error = cudaLibraryGetKernel(&loaded, library, "mark");
    kernel = loaded;
  }
#endif
  void* arguments[] = {&result};
  int marker = 0;
  if (error == cudaSuccess) error = cudaLaunchKernel(kernel, 1, 1, arguments, 0, nullptr);
  if (error == cudaSuccess) error = cudaMemcpy(&marker, result, sizeof marker, cudaMemcpyDefault);
  if (error == cudaSuccess && other != nullptr) error = static_cast<cudaError_t>(other(nullptr, 1));
  std::printf("%d %d\n", error, marker);
}
