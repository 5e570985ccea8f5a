#include "probe/common/calls.h"

#include <atomic>

#include "probe/common/image_summary.h"
#include "probe/common/process_view.h"
#include "probe/common/sink.h"
#include "probe/common/system.h"
#include "trace/driver_errors.h"

namespace jitprobe::probe {
namespace {

using namespace std::chrono_literals;
using trace::Activity;
using Input = WatchedCall::Input;

constexpr auto watched_calls = std::to_array<WatchedCall>({
    {"cuInit", Activity::driver_init},
    {"cuCtxCreate", Activity::context},
    {"cuDevicePrimaryCtxRetain", Activity::context},
    {"cuGreenCtxCreate", Activity::context},
    {"cuModuleLoad", Activity::module_load, Input::path, 1, true},
    {"cuModuleLoadData", Activity::module_load, Input::image, 1, true},
    {"cuModuleLoadDataEx", Activity::module_load, Input::image, 1, true},
    {"cuModuleLoadFatBinary", Activity::module_load, Input::image, 1, true},
    {"cuLibraryLoadData", Activity::module_load, Input::image, 1, true},
    {"cuLibraryLoadFromFile", Activity::module_load, Input::path, 1, true},
    {"cuLinkAddData", Activity::module_load, Input::image, 2},
    {"cuLinkAddFile", Activity::module_load, Input::path, 2},
    {"cuLinkComplete", Activity::module_load},
    {"cuModuleGetFunction", Activity::module_use, Input::handle, 1, true},
    {"cuModuleGetGlobal", Activity::module_use, Input::handle, 2},
    {"cuModuleEnumerateFunctions", Activity::module_use, Input::handle, 2},
    {"cuLibraryGetKernel", Activity::module_use, Input::handle, 1, true},
    {"cuLibraryGetKernelCount", Activity::module_use, Input::handle, 1},
    {"cuLibraryEnumerateKernels", Activity::module_use, Input::handle, 2},
    {"cuLibraryGetModule", Activity::module_use, Input::handle, 1, true},
    {"cuLibraryGetGlobal", Activity::module_use, Input::handle, 2},
    {"cuLibraryGetManaged", Activity::module_use, Input::handle, 2},
    {"cuKernelGetFunction", Activity::module_use, Input::handle, 1, true},
    {"cuFuncLoad", Activity::module_use, Input::handle, 0},
    {"cuLaunchKernel", Activity::launch, Input::handle, 0},
    {"cuLaunchKernelEx", Activity::launch, Input::handle, 1},
    {"cuLaunchCooperativeKernel", Activity::launch, Input::handle, 0},
    {"cuGraphLaunch", Activity::launch, Input::handle, 0},
    // Undocumented: how the driver enters libnvidia-ptxjitcompiler.
    {"__cuda_CallJitEntryPoint", Activity::compiler_call},
    {"nvrtcCreateProgram", Activity::runtime_compile, Input::name, 2},
    {"nvrtcCompileProgram", Activity::runtime_compile},
    {"nvJitLinkCreate", Activity::runtime_compile},
    {"nvJitLinkAddData", Activity::runtime_compile, Input::name, 4},
    {"nvJitLinkAddFile", Activity::runtime_compile, Input::name, 2},
    {"nvJitLinkComplete", Activity::runtime_compile},
    {"nvvmCreateProgram", Activity::runtime_compile},
    {"nvvmAddModuleToProgram", Activity::runtime_compile, Input::name, 3},
    {"nvvmVerifyProgram", Activity::runtime_compile},
    {"nvvmCompileProgram", Activity::runtime_compile},
});

// Calls other than loads and compiles may sit in a program's hot loop. The first few of each, and
// the first use of each module, are recorded as they start; the rest only if they turn out slow, or
// fail to load code.
constexpr int calls_always_recorded = 32;
constexpr int failures_recorded = 1024;
constexpr Nanos slow_call = 1ms;

std::array<std::atomic<int>, watched_calls.size()> times_recorded{};
std::atomic<int> failures{0};
HandleTable module_of_handle;
HandleTable used_modules;

bool take_one(std::atomic<int>& taken, int limit) {
  return taken.load(std::memory_order_relaxed) < limit && ++taken <= limit;
}

bool is_recorded_at_start(const WatchedCall& call, uintptr_t module) {
  // Eager loading makes tens of thousands of these, none of them a compile.
  if (call.activity == Activity::compiler_call) return false;
  if (call.activity == Activity::module_load || call.activity == Activity::runtime_compile) {
    return true;
  }
  if (module != 0 && used_modules.get(module) == 0) {
    used_modules.put(module, 1);
    return true;
  }
  return take_one(times_recorded[static_cast<size_t>(&call - watched_calls.data())],
                  calls_always_recorded);
}

uintptr_t input_of(const CallInFlight& flight) {
  return flight.arguments[flight.call->input_argument];
}

bool creates_program(const WatchedCall& call) {
  return call.activity == Activity::runtime_compile && contains(call.name, "Create");
}

uintptr_t module_used_by(const CallInFlight& flight) {
  // Every compiler's call takes its program first, and the one that creates it a pointer to that.
  if (flight.call->activity == Activity::runtime_compile)
    return creates_program(*flight.call) ? 0 : flight.arguments[0];

  return flight.call->input == Input::handle ? module_of_handle.get(input_of(flight)) : 0;
}

void emit_span(const CallInFlight& flight, const trace::Outcome& outcome) {
  ImageSummary image;
  if (flight.call->input == Input::image) summarise_image_in_memory(input_of(flight), image);
  if (flight.call->input == Input::path) summarise_image_in_file(input_of(flight), image);
  Buffer name;
  if (flight.call->input == Input::name) read_text_in_memory(input_of(flight), name);
  const Callers callers =
      flight.call->activity == Activity::compiler_call ? Callers{} : find_callers(flight.caller);
  Buffer caller;
  locate(callers.nearest, caller);
  emit(trace::Span{.time = flight.start,
                   .thread = thread_id(),
                   .id = flight.id,
                   .activity = flight.call->activity,
                   .call = flight.call->name,
                   .file = image.file.view(),
                   .address = image.address,
                   .caller = caller.view() == image.file.view() ? "" : caller.view(),
                   .entries = image.entries.view(),
                   .link_inputs = image.link_inputs.view(),
                   .name = name.view(),
                   .api = callers.api,
                   .api_file = callers.api_file,
                   .asker = callers.asker,
                   .correlation = flight.correlation,
                   .outcome = outcome});
}

}  // namespace

const WatchedCall* find_watched_call(std::string_view symbol) {
  if (symbol.starts_with("__nvJitLink")) symbol.remove_prefix(2);
  if (!symbol.starts_with("__")) symbol = next_field(symbol, '_');
  for (const WatchedCall& call : watched_calls) {
    if (call.name == symbol) return &call;
  }
  return nullptr;
}

void enter_call(CallInFlight& flight) {
  flight.start = now();
  const uintptr_t module = module_used_by(flight);
  if (!is_recorded_at_start(*flight.call, module)) return;
  flight.id = next_span_id();
  emit_span(flight, {.module = module});
  flight.overhead = now() - flight.start;
}

Nanos leave_call(const CallInFlight& flight, int result, int gpu) {
  const WatchedCall& call = *flight.call;
  trace::Outcome outcome{.end = now(),
                         .result = result,
                         .module = module_used_by(flight),
                         .overhead = flight.overhead,
                         .gpu = gpu};
  if (result == 0 && creates_program(call))
    outcome.module = *reinterpret_cast<const uintptr_t*>(flight.arguments[0]);
  if (result == 0 && call.makes_handle) {
    const uintptr_t handle = *reinterpret_cast<const uintptr_t*>(flight.arguments[0]);
    if (call.activity == Activity::module_load) {
      outcome.module = handle;
      used_modules.put(handle, 0);
    }
    module_of_handle.put(handle, outcome.module);
  }
  if (result == 0 && call.activity == Activity::launch) launched_kernels.put(input_of(flight), 1);

  const Nanos duration = outcome.end - flight.start;
  if (flight.id != 0) {
    emit(trace::SpanEnd{.id = flight.id, .outcome = outcome});
  } else if (duration >= slow_call || gpu != 0 ||
             (driver_error::is_load_error(result) && take_one(failures, failures_recorded))) {
    emit_span(flight, outcome);
  }
  return duration;
}

}  // namespace jitprobe::probe
