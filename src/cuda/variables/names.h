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
inline constexpr std::string_view force_tile_jit = "CUDA_FORCE_TILE_JIT";
inline constexpr std::string_view disable_tile_jit = "CUDA_DISABLE_TILE_JIT";
inline constexpr std::string_view module_loading = "CUDA_MODULE_LOADING";
inline constexpr std::string_view module_data_loading = "CUDA_MODULE_DATA_LOADING";
inline constexpr std::string_view visible_devices = "CUDA_VISIBLE_DEVICES";
inline constexpr std::string_view launch_blocking = "CUDA_LAUNCH_BLOCKING";
inline constexpr std::string_view injection = "CUDA_INJECTION64_PATH";
inline constexpr std::string_view home = "HOME";
inline constexpr std::string_view app_data = "APPDATA";

// It takes the place of ~/.cache.
inline constexpr std::string_view user_caches = "XDG_CACHE_HOME";

// Read by Python and by OpenMP.
inline constexpr std::string_view no_bytecode = "PYTHONDONTWRITEBYTECODE";
inline constexpr std::string_view bytecode_folder = "PYTHONPYCACHEPREFIX";
inline constexpr std::string_view openmp_threads = "OMP_NUM_THREADS";

// Read by NVTX.
inline constexpr std::string_view nvtx_injection = "NVTX_INJECTION64_PATH";

// Read by the dynamic loader.
inline constexpr std::string_view audit = "LD_AUDIT";
inline constexpr std::string_view library_path = "LD_LIBRARY_PATH";
inline constexpr std::string_view tunables = "GLIBC_TUNABLES";

// Where to look for the CUDA toolkit.
inline constexpr std::array<std::string_view, 3> toolkit_roots{"CUDA_HOME", "CUDA_PATH",
                                                               "CONDA_PREFIX"};

// Read by the probe.
inline constexpr std::string_view trace_file = "JITPROBE_TRACE";
// Where a jitprobe runs under others, these name their traces, the nearest first.
inline constexpr std::array<std::string_view, 4> trace_files{
    trace_file, "JITPROBE_TRACE_2", "JITPROBE_TRACE_3", "JITPROBE_TRACE_4"};
inline constexpr std::string_view pid_namespace = "JITPROBE_PID_NAMESPACE";
// When the loader source began to load, in 19 digits from the last (probe/tls_margin.cpp).
inline constexpr std::string_view load_start = "JITPROBE_LOAD_START";
// What the loader source sets CUDA_INJECTION64_PATH to when it has to step aside.
inline constexpr std::string_view stand_in = "JITPROBE_STAND_IN";
// The libcupti that jitprobe found. A program's own takes its place.
inline constexpr std::string_view found_cupti = "JITPROBE_FOUND_CUPTI";
inline constexpr std::string_view cupti_library = "JITPROBE_CUPTI";
inline constexpr std::string_view debug_log = "JITPROBE_DEBUG_LOG";
inline constexpr std::string_view restart_state = "JITPROBE_RESTART";
// Has the loader source print this variable's value and exit, once it sees that it can work.
inline constexpr std::string_view loader_trial = "JITPROBE_LOADER_TRIAL";
// The pid of a sampler that is no ancestor, which each process must name to Yama.
inline constexpr std::string_view sampler_pid = "JITPROBE_SAMPLER";
inline constexpr std::string_view crash_stack = "JITPROBE_CRASH_STACK";
inline constexpr std::string_view awaited_range = "JITPROBE_UNTIL_NVTX";

// Whether NAME=VALUE is a way to keep a program off the GPU on purpose.
constexpr bool turns_gpu_off(std::string_view entry) {
  const std::string_view name = next_field(entry, '=');
  // The driver takes no GPU after the first item that names none.
  if (name == visible_devices)
    return entry.empty() || !(contains("0123456789", first(entry, 1)) ||
                              entry.starts_with("GPU-") || entry.starts_with("MIG-"));
  return (is_listed(name, "JAX_PLATFORMS JAX_PLATFORM_NAME") && entry == "cpu") ||
         (name == "NVIDIA_VISIBLE_DEVICES" && is_listed(entry, "none void")) ||
         (name == "NUMBA_DISABLE_CUDA" && entry == "1");
}

// Whether an item of LD_AUDIT is one of jitprobe's.
constexpr bool is_own_auditor(std::string_view item) {
  return base_name(item) == JITPROBE_LOADER_PROBE || base_name(item) == JITPROBE_TLS_MARGIN;
}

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
