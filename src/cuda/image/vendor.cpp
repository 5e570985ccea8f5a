#include "cuda/image/vendor.h"

#include "support/views.h"

namespace jitprobe::image {

bool is_jit_library(std::string_view path) {
  const std::string_view name = base_name(path);
  return name.starts_with("libnvidia-ptxjitcompiler") || name.starts_with("libnvidia-nvvm") ||
         name.starts_with("libnvidia-gpucomp") || name.starts_with("libnvidia-tileiras");
}

bool is_ptx_compiler(std::string_view path) {
  constexpr std::string_view dll = "nvptxJitCompiler";
  const std::string_view name = base_name(path);
  return name.starts_with("libnvidia-ptxjitcompiler") ||
         equal_ignoring_case(first(name, dll.size()), dll);
}

bool is_libcuda(std::string_view path) {
  const std::string_view name = base_name(path);
  return name.starts_with("libcuda.so") || equal_ignoring_case(name, "nvcuda.dll") ||
         equal_ignoring_case(name, "nvcuda64.dll");
}

bool is_cuda_runtime(std::string_view path) {
  return base_name(path).starts_with("libcudart") || base_name(path).starts_with("cudart64_");
}

bool is_part_of_driver(std::string_view path) {
  return is_driver_library(base_name(path)) || is_libcuda(path) || is_ptx_compiler(path) ||
         base_name(path).starts_with("libcudadebugger") || contains(path, "/DriverStore/");
}

bool is_driver_library(std::string_view name) {
  return name.starts_with("libcuda.so") || name.starts_with("libnvidia-");
}

bool is_vendor_library(std::string_view path) {
  constexpr auto whole_names = std::to_array<std::string_view>(
      {"cuda",         "cudart",      "cudadevrt", "cublas",     "cublasLt",   "cublasmp",
       "cudensitymat", "cupauliprop", "cudla",     "nvfatbin",   "nvtiff",     "nvimgcodec",
       "nvonnxparser", "nvoptix",     "cufft",     "cufftw",     "cufftMp",    "cufile",
       "cupti",        "curand",      "cusolver",  "cusolverMg", "cusolverMp", "cusparse",
       "cusparseLt",   "cudss",       "cudnn",     "cutensor",   "cutensorMg", "custatevec",
       "cutensornet",  "nccl",        "nvblas",    "nvinfer",    "nvJitLink",  "nvjpeg",
       "nvjpeg2k",     "nvcomp",      "nvrtc",     "nvshmem",    "nvidia",     "nvvm",
       "nppc",         "nppial",      "nppicc",    "nppidei",    "nppif",      "nppig",
       "nppim",        "nppist",      "nppisu",    "nppitc",     "npps"});
  // Only these come in parts, as in libcudnn_ops.so. Others' libcuda_utils.so is not NVIDIA's.
  constexpr auto families = std::to_array<std::string_view>({"cudnn", "nvinfer", "nvshmem"});

  std::string_view name = base_name(path);
  if (!name.ends_with(".dll") && !consume(name, "lib")) return false;
  const auto follows_name = [](std::string_view rest) {
    return rest.starts_with('.') || rest.starts_with('-') || rest.starts_with("64_") ||
           rest.starts_with("_static");
  };
  return std::ranges::any_of(whole_names, [&](std::string_view known) {
    std::string_view rest = name;
    return consume(rest, known) &&
           (follows_name(rest) ||
            (rest.starts_with('_') && std::ranges::count(families, known) != 0));
  });
}

}  // namespace jitprobe::image
