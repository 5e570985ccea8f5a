// What a moment of the critical path went to. The ids are part of the JSON reports.
#pragma once

#include "timeline/category.h"
#include "trace/records/sample.h"

namespace jitprobe::analysis {

enum class ActivityKind : uint8_t {
  library_load,  // These are the ledger's, up to jitprobe.
  driver_init,
  context,
  module_load,
  jit_compile,
  cache_read,
  cache_write,
  runtime_compile,
  scheduling,
  image_pull,
  container_create,
  nvidia_hook,
  debugger,
  jitprobe,
  import,
  bytecode,
  framework_compile,
  autotune,
  graph_capture,
  pin_memory,
  gpu_alloc,
  copy,
  gpu_wait,
  file_read,
  file_write,
  gc,
  lock_wait,
  network_wait,
  input_wait,
  sleep,
  cpu_wait,
  compute,
  unknown,
};

struct ActivityNames {
  ActivityKind kind;
  Category category;  // Category::program if the ledger has no row for it.
  std::string_view id;
  std::string_view label;
  std::string_view doing;  // Follows "it was".
};

constexpr ActivityNames ledger_kind(ActivityKind kind, Category category, std::string_view doing) {
  return {kind, category, names_of(category).id, names_of(category).label, doing};
}

constexpr ActivityNames own_kind(ActivityKind kind, std::string_view id, std::string_view label,
                                 std::string_view doing) {
  return {kind, Category::program, id, label, doing};
}

// In the order of the reports.
inline constexpr auto activity_kinds = [] {
  using enum ActivityKind;
  return std::to_array<ActivityNames>({
      ledger_kind(library_load, Category::library_load, "loading a library"),
      ledger_kind(driver_init, Category::driver_init, "initialising the driver"),
      ledger_kind(context, Category::context, "creating a context"),
      ledger_kind(module_load, Category::module_load, "loading device code"),
      ledger_kind(jit_compile, Category::jit_compile, "compiling PTX"),
      ledger_kind(cache_read, Category::cache_read, "reading the driver's cache"),
      ledger_kind(cache_write, Category::cache_write, "writing the driver's cache"),
      ledger_kind(runtime_compile, Category::runtime_compile, "compiling code"),
      ledger_kind(scheduling, Category::scheduling, "waiting for a node"),
      ledger_kind(image_pull, Category::image_pull, "pulling the image"),
      ledger_kind(container_create, Category::container_create, "creating the container"),
      ledger_kind(nvidia_hook, Category::nvidia_hook, "giving the container its GPU"),
      ledger_kind(debugger, Category::debugger, "waiting for the debugger"),
      ledger_kind(jitprobe, Category::jitprobe, "being recorded"),
      own_kind(import, "import", "Python imports", "importing"),
      own_kind(bytecode, "bytecode", "compiling bytecode", "compiling Python source"),
      own_kind(framework_compile, "framework-compile", "framework compile", "compiling"),
      own_kind(autotune, "autotune", "autotuning", "autotuning"),
      own_kind(graph_capture, "graph-capture", "graph capture", "capturing CUDA graphs"),
      own_kind(pin_memory, "pin-memory", "pinning memory", "pinning memory"),
      own_kind(gpu_alloc, "gpu-alloc", "GPU allocation", "allocating GPU memory"),
      own_kind(copy, "copy", "GPU copies", "copying to or from the GPU"),
      own_kind(gpu_wait, "gpu-wait", "GPU waits", "waiting for the GPU"),
      own_kind(file_read, "file-read", "reading files", "reading"),
      own_kind(file_write, "file-write", "writing files", "writing"),
      own_kind(gc, "gc", "garbage collection", "collecting garbage"),
      own_kind(lock_wait, "lock-wait", "waiting for a lock", "waiting"),
      own_kind(network_wait, "network-wait", "network waits", "waiting on the network"),
      own_kind(input_wait, "input-wait", "waiting for input", "waiting for input"),
      own_kind(sleep, "sleep", "sleeping", "sleeping"),
      own_kind(cpu_wait, "cpu-wait", "waiting for a core", "waiting for a free core"),
      own_kind(compute, "compute", "computing", "computing"),
      own_kind(unknown, "unknown", "unexplained", "doing something that was not seen"),
  });
}();

constexpr const ActivityNames& names_of(ActivityKind kind) {
  return *std::ranges::find(activity_kinds, kind, &ActivityNames::kind);
}

constexpr ActivityKind kind_of(Category category) {
  return category == Category::program
             ? ActivityKind::unknown
             : std::ranges::find(activity_kinds, category, &ActivityNames::category)->kind;
}

constexpr ActivityKind kind_of(trace::CallKind kind) {
  switch (kind) {
    case trace::CallKind::pin:
      return ActivityKind::pin_memory;
    case trace::CallKind::alloc:
      return ActivityKind::gpu_alloc;
    case trace::CallKind::upload:
    case trace::CallKind::copy:
      return ActivityKind::copy;
    case trace::CallKind::capture:
      return ActivityKind::graph_capture;
    case trace::CallKind::sync:
    case trace::CallKind::timing:
      break;
  }
  return ActivityKind::gpu_wait;
}

}  // namespace jitprobe::analysis
