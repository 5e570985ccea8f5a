// The frameworks that jitprobe knows by name. A new one needs a row here and nothing else.
//
// The table lies here, and not beside the findings, because the probe reads it too: it records the
// variables that place each framework's cache. So it does not allocate, and each list in it is one
// text with spaces between its items.
#pragma once

#include "cuda/variables/names.h"

namespace jitprobe {

struct Framework {
  // How to tell its files. Users install these rather than build them.
  struct Files {
    std::string_view packages;  // Folders in site-packages.
    std::string_view prefixes;  // Of a file's name.
  };

  // How to build it for other GPUs.
  struct Rebuild {
    std::string_view setting;  // {} stands for the list of targets.
    std::string_view target;   // {0} is like 9.0a, and {1} like 90a.
    std::string_view separator;
    std::string_view part;  // What holds its device code, if that has a name of its own.
  };

  // Where it keeps what it compiles at run time.
  struct Cache {
    std::string_view variable;
    std::string_view default_folder;  // Empty if it keeps nothing by default.
    std::string_view short_name;      // For the folder that the fix suggests.
    std::string_view home_variable;   // It takes the place of ~ in the default folder.
    // If the user has not set the variable, the framework sets it to a path with this in it. It
    // compiles in that folder, and keeps the caches of the frameworks that it drives there.
    std::string_view own_folder_mark;
    std::string_view caveat;
    std::string_view extra_command;
  };

  // How to tell its calls of NVRTC, NVVM or nvJitLink.
  struct Calls {
    std::string_view package_prefix;  // Of the calling file.
    std::string_view file_prefix;
    std::string_view through_bindings_if_loaded;  // A package, since anyone may use the bindings.
  };

  // How to tell the compilers that it runs as children.
  struct Children {
    std::string_view if_loaded;      // A package that must be in use.
    std::string_view compilers;      // Prefixes of their names.
    std::string_view shipped_in;     // The packages that hold its own copies of those.
    std::string_view source_suffix;  // Of what it gives to any other compiler.
    std::string_view build_tool;     // Any compiler below this process is its.
  };

  std::string_view name;
  Files files;
  Rebuild rebuild;
  Cache cache;
  Calls calls;
  Children children;
};

inline constexpr Framework::Rebuild torch_rebuild{"export TORCH_CUDA_ARCH_LIST={}", "{0}", ";"};

// Of several that match, the first counts.
inline constexpr auto frameworks = std::to_array<Framework>({
    {.name = "torchvision", .files = {"torchvision", "libtorchvision"}, .rebuild = torch_rebuild},
    {.name = "torchaudio",
     .files = {"torchaudio", "libtorchaudio _torchaudio"},
     .rebuild = torch_rebuild},
    {.name = "PyTorch",
     .files = {"torch", "libtorch_ libtorch. libc10"},
     .rebuild = torch_rebuild,
     .cache = {"PYTORCH_KERNEL_CACHE_PATH", "~/.cache/torch/kernels", "torch-kernels"},
     .calls = {.file_prefix = "libtorch"}},
    {.name = "torch.compile",
     .cache = {.variable = "TORCHINDUCTOR_CACHE_DIR",
               .default_folder = "/tmp/torchinductor_$USER",
               .short_name = "inductor",
               .own_folder_mark = "/torchinductor_"}},
    {.name = "CuPy",
     .files = {"cupy cupyx cupy_backends"},
     .rebuild = {"export CUPY_NVCC_GENERATE_CODE={}", "arch=compute_{1},code=sm_{1}", ";"},
     .cache = {"CUPY_CACHE_DIR", "~/.cupy/kernel_cache", "cupy"},
     .calls = {.package_prefix = "cupy"}},
    {.name = "JAX",
     .files = {"jaxlib jax_plugins jax_cuda12_plugin jax_cuda13_plugin", "xla_cuda_plugin"},
     .rebuild = {"--cuda_compute_capabilities={}", "sm_{1}", ",", "JAX's CUDA plug-in"},
     .cache = {.variable = "JAX_COMPILATION_CACHE_DIR",
               .short_name = "jax",
               .extra_command = "export JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS=0"},
     .calls = {.package_prefix = "jax"},
     .children = {.if_loaded = "jaxlib", .compilers = "ptxas nvlink"}},
    {.name = "Triton",
     .files = {"triton"},
     .cache = {"TRITON_CACHE_DIR", "~/.triton/cache", "triton", "TRITON_HOME"},
     .children = {.if_loaded = "triton",
                  .compilers = "ptxas",
                  .shipped_in = "triton torch",
                  .source_suffix = ".c"}},
    {.name = "a PyTorch extension",
     .cache = {"TORCH_EXTENSIONS_DIR", "~/.cache/torch_extensions", "torch-extensions"},
     .children = {.if_loaded = "torch", .build_tool = "ninja"}},
    {.name = "Numba",
     .files = {"llvmlite"},
     .cache = {.variable = "NUMBA_CACHE_DIR",
               .default_folder = "__pycache__",
               .short_name = "numba",
               .caveat = " Only kernels with cache=True are kept."},
     .calls = {.through_bindings_if_loaded = "numba_cuda"}},
    {.name = "OpenCV",
     .files = {"cv2", "libopencv_ cv2."},
     .rebuild = {"-DCUDA_ARCH_BIN={}", "{0}", ";"}},
    {.name = "TensorFlow",
     .files = {"tensorflow", "libtensorflow _pywrap_tensorflow"},
     .rebuild = {"export HERMETIC_CUDA_COMPUTE_CAPABILITIES={}", "{0}", ","}},
});

// Whether a variable can move the cache of a framework.
constexpr bool places_framework_cache(std::string_view name) {
  return name == variable::user_caches ||
         (!name.empty() && std::ranges::any_of(frameworks, [name](const Framework& framework) {
           return name == framework.cache.variable || name == framework.cache.home_variable;
         }));
}

}  // namespace jitprobe
