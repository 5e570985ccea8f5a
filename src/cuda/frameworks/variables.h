// The variables of places/ that a trace must hold. They are repeated here for the probe, which
// cannot read those files. A test keeps the two in step.
#pragma once

#include "cuda/variables/names.h"

namespace jitprobe {

inline constexpr std::string_view framework_variables =
    "AF_JIT_KERNEL_CACHE_DIRECTORY CUDA_TILE_CACHE_DIR CUPY_CACHE_DIR CUPY_CACHE_IN_MEMORY "
    "DG_JIT_CACHE_DIR DJ_JIT_CACHE_DIR FLASHINFER_WORKSPACE_BASE JAX_COMPILATION_CACHE_DIR "
    "JAX_COMPILATION_CACHE_MAX_SIZE JAX_ENABLE_COMPILATION_CACHE "
    "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS NUMBA_CACHE_DIR OPENMM_CACHE_DIR PYCUDA_CACHE_DIR "
    "PYCUDA_DISABLE_CACHE PYTORCH_KERNEL_CACHE_PATH SGLANG_CACHE_DIR SGLANG_DG_CACHE_DIR "
    "TILELANG_CACHE_DIR TILELANG_DISABLE_CACHE TORCHINDUCTOR_AUTOGRAD_CACHE "
    "TORCHINDUCTOR_CACHE_DIR TORCHINDUCTOR_FORCE_DISABLE_CACHES TORCHINDUCTOR_FX_GRAPH_CACHE "
    "TORCHINDUCTOR_FX_GRAPH_CACHE_DEFAULT TORCH_COMPILE_FORCE_DISABLE_CACHES TORCH_EXTENSIONS_DIR "
    "TRITON_ALWAYS_COMPILE TRITON_CACHE_AUTOTUNING TRITON_CACHE_DIR TRITON_HOME "
    "USE_PYTORCH_KERNEL_CACHE VLLM_CACHE_ROOT VLLM_DISABLE_COMPILE_CACHE WARP_CACHE_PATH";

// Whether a variable can move the cache of a framework, or change what it keeps.
constexpr bool steers_framework_cache(std::string_view name) {
  return name == variable::user_caches || name == variable::home ||
         is_listed(name, framework_variables);
}

}  // namespace jitprobe
