#include "probe/loader/failed_calls.h"

#include <unistd.h>

#include <atomic>

#include "cuda/driver/errors.h"
#include "os/clock.h"
#include "probe/common/objects.h"
#include "probe/common/sink.h"

namespace jitprobe::probe {
namespace {

constexpr int stack_size_limit = 0;  // CU_LIMIT_STACK_SIZE
constexpr int most_failures_of_memory = 256;

std::atomic<int> recoveries_recorded{0};
std::atomic<int> pid_that_started_driver{0};
std::atomic<int> newest_version_asked{0};
std::atomic<uint64_t> refused_bytes{0};  // Of the last allocation that failed.

void emit_failure(trace::FailedCall failure, uintptr_t return_address) {
  failure.time = os::now();
  failure.driver = driver_path();
  failure.caller = file_holding(find_callers(return_address).nearest);
  emit(failure);
}

// A program may repeat a failing call without end.
void emit_failure_once(std::string_view call, int result, uintptr_t caller) {
  static std::atomic<int> last_pid{0};
  const int pid = getpid();
  if (last_pid.exchange(pid) != pid) emit_failure({.call = call, .result = result}, caller);
}

// The driver reserves a stack of the context's limit for every thread that the GPU can hold.
void emit_lack_of_memory(trace::FailedCall failure, uintptr_t caller) {
  // From cuda.h, which the loader source is built without.
  constexpr int multiprocessor_count_attribute = 16;
  constexpr int threads_per_multiprocessor_attribute = 39;
  static std::atomic<int> recorded{0};
  if (!take_one(recorded, most_failures_of_memory)) return;
  failure.result = driver_error::out_of_memory;
  ask_driver("cuMemGetInfo_v2", &failure.free_bytes, &failure.total_bytes);
  if (failure.stack_bytes == 0) ask_driver("cuCtxGetLimit", &failure.stack_bytes, stack_size_limit);
  int gpu = 0;
  int multiprocessors = 0;
  int threads_in_each = 0;
  std::array<char, 32> bus{};
  if (ask_driver("cuCtxGetDevice", &gpu)) {
    ask_driver("cuDeviceGetPCIBusId", bus.data(), static_cast<int>(bus.size() - 1), gpu);
    ask_driver("cuDeviceGetAttribute", &multiprocessors, multiprocessor_count_attribute, gpu);
    ask_driver("cuDeviceGetAttribute", &threads_in_each, threads_per_multiprocessor_attribute, gpu);
  }
  failure.bus = bus.data();
  failure.gpu_threads = static_cast<uint64_t>(int64_t{multiprocessors} * threads_in_each);
  emit_failure(failure, caller);
}

void check_allocation(const WatchedCall& call, uint64_t bytes, uintptr_t caller, int result) {
  const uint64_t refused = refused_bytes.load(std::memory_order_relaxed);
  // Allocators free their caches and try again, or ask for a little less.
  if (result == 0 && refused != 0 && bytes >= refused / 2 && refused_bytes.exchange(0) != 0 &&
      take_one(recoveries_recorded, most_failures_of_memory))
    emit(trace::FailedCall{.time = os::now(), .call = call.name, .bytes = bytes});
  if (result != driver_error::out_of_memory) return;
  refused_bytes = bytes;
  emit_lack_of_memory({.call = call.name, .bytes = bytes}, caller);
}

// A runtime makes this call before cuInit, and gives up if the driver is of an older major version.
void emit_version_check(uintptr_t caller) {
  constexpr int most_recorded = 8;
  static std::atomic<int> recorded{0};
  if (!take_one(recorded, most_recorded)) return;
  trace::VersionCheck check{.time = os::now(),
                            .driver = driver_path(),
                            .runtime = file_holding(caller),
                            .newest_asked = newest_version_asked.exchange(0)};
  if (ask_driver("cuDriverGetVersion", &check.cuda_version)) emit(check);
}

bool is_forked_after_start() { return has_driver_started() && pid_that_started_driver != getpid(); }

}  // namespace

void check_call(const WatchedCall& call, const uintptr_t* arguments, uintptr_t caller, int result) {
  if (result == driver_error::stub_library ||
      (result == driver_error::not_initialised && is_forked_after_start())) {
    emit_failure_once(call.name, result, caller);
  } else if (call.input == CallInput::size) {
    const uintptr_t rows = call.name == "cuMemAllocPitch" ? arguments[call.input_argument + 1] : 1;
    check_allocation(call, arguments[call.input_argument] * rows, caller, result);
  } else if (result == driver_error::out_of_memory && call.name == "cuCtxSetLimit") {
    const bool is_stack = static_cast<int>(arguments[0]) == stack_size_limit;
    emit_lack_of_memory({.call = call.name, .stack_bytes = is_stack ? arguments[1] : 0}, caller);
  } else if (result == 0 && call.name == "cuDriverGetVersion") {
    emit_version_check(caller);
  }
}

void check_launch(const WatchedCall& call, uintptr_t kernel, uintptr_t caller, int result) {
  constexpr int local_size_attribute = 3;
  constexpr size_t longest_name = 400;
  if (result != driver_error::out_of_memory || !contains(call.name, "Kernel") ||
      contains(call.name, "MultiDevice"))
    return;
  // A launch takes either kind of handle.
  uintptr_t function = 0;
  if (!ask_driver("cuKernelGetFunction", &function, kernel)) function = kernel;
  int stack_bytes = 0;
  const char* name = "";
  ask_driver("cuFuncGetAttribute", &stack_bytes, local_size_attribute, function);
  ask_driver("cuFuncGetName", &name, function);
  emit_lack_of_memory(
      {.call = call.name,
       .stack_bytes = static_cast<uint64_t>(stack_bytes),
       .kernel = stack_bytes == 0 || name == nullptr ? "" : first(name, longest_name)},
      caller);
}

void check_lookup(int cuda_version_asked, uintptr_t caller, int result) {
  if (result == driver_error::stub_library) emit_failure_once("cuGetProcAddress", result, caller);
  if (cuda_version_asked > newest_version_asked) newest_version_asked = cuda_version_asked;
}

void note_driver_started() { pid_that_started_driver = getpid(); }

bool has_driver_started() { return pid_that_started_driver != 0; }

}  // namespace jitprobe::probe
