// The environment variables that jitprobe knows, and which of them a trace may hold.
#pragma once

#include "support/views.h"

namespace jitprobe::variable {

// Read by the CUDA driver.
inline constexpr std::string_view cache_disable = "CUDA_CACHE_DISABLE";
inline constexpr std::string_view cache_path = "CUDA_CACHE_PATH";
inline constexpr std::string_view cache_max_size = "CUDA_CACHE_MAXSIZE";
inline constexpr std::string_view force_ptx_jit = "CUDA_FORCE_PTX_JIT";
inline constexpr std::string_view force_jit = "CUDA_FORCE_JIT";
inline constexpr std::string_view disable_ptx_jit = "CUDA_DISABLE_PTX_JIT";
inline constexpr std::string_view disable_jit = "CUDA_DISABLE_JIT";
inline constexpr std::string_view module_loading = "CUDA_MODULE_LOADING";
inline constexpr std::string_view module_data_loading = "CUDA_MODULE_DATA_LOADING";
inline constexpr std::string_view visible_devices = "CUDA_VISIBLE_DEVICES";
inline constexpr std::string_view launch_blocking = "CUDA_LAUNCH_BLOCKING";
inline constexpr std::string_view injection = "CUDA_INJECTION64_PATH";
inline constexpr std::string_view home = "HOME";

// Read by the dynamic loader.
inline constexpr std::string_view audit = "LD_AUDIT";
inline constexpr std::string_view library_path = "LD_LIBRARY_PATH";
inline constexpr std::string_view tunables = "GLIBC_TUNABLES";

// Where to look for programs and for the CUDA toolkit.
inline constexpr std::string_view path = "PATH";
inline constexpr std::array<std::string_view, 3> toolkit_roots{"CUDA_HOME", "CUDA_PATH",
                                                               "CONDA_PREFIX"};

// Read by the probe.
inline constexpr std::string_view trace_file = "JITPROBE_TRACE";
inline constexpr std::string_view cupti_library = "JITPROBE_CUPTI";
inline constexpr std::string_view restart_state = "JITPROBE_RESTART";

// Traces end up in public bug reports, so they hold only what steers CUDA, and nothing whose name
// suggests a credential. Case is ignored so that a misspelt variable can be reported.
constexpr bool belongs_in_trace(std::string_view name) {
  if (name == home) return true;
  if (!equal_ignoring_case(first(name, 5), "CUDA_")) return false;
  for (const std::string_view word : {"TOKEN", "SECRET", "PASS", "KEY", "AUTH", "CREDENTIAL"}) {
    for (size_t at = 0; at < name.size(); ++at) {
      if (equal_ignoring_case(first(after(name, at), word.size()), word)) return false;
    }
  }
  return true;
}

}  // namespace jitprobe::variable
