#include "probe/loader/timed_calls.h"

#include <unistd.h>

#include "os/clock.h"
#include "probe/common/objects.h"
#include "probe/common/sink.h"
#include "probe/common/stack.h"
#include "probe/common/system.h"
#include "probe/loader/copy_sizes.h"
#include "support/installed_code.h"

namespace jitprobe::probe {
namespace {

using namespace std::chrono_literals;
using trace::CallKind;

// Where in the program a call came from. The sampler knows a Python program's lines without it.
struct CallerAddresses {
  std::string_view file;
  std::array<uintptr_t, 12> addresses{};
  size_t count = 0;
};

CallerAddresses find_own_caller() {
  CallerAddresses found;
  const LoadedObject* own = nullptr;
  walk_stack([&](const Frame& frame) {
    const LoadedObject* object = object_holding(frame.address);
    if (object == nullptr || object->is_vendor_library) return true;
    if (object->is_python) return false;
    const bool is_own =
        object->role == LoadedObject::Role::executable || !is_installed_code(object->path);
    if (found.file.empty() || (own == nullptr && is_own)) found.file = object->path;
    if (own == nullptr && is_own) own = object;
    if (object == own) found.addresses[found.count++] = frame.address - object->base;
    return found.count < found.addresses.size();
  });
  return found;
}

void emit_calls(trace::DriverCalls record, const CallerAddresses& caller) {
  Buffer addresses;
  for (const uintptr_t address : std::span(caller.addresses).first(caller.count)) {
    if (!addresses.view().empty()) addresses.append(" ");
    append_number(addresses, address);
  }
  record.caller = caller.file;
  record.addresses = addresses.view();
  emit(record);
}

// One thread's sums. The loader source has no thread-local storage, so a thread finds its own by
// its thread pointer.
struct CallSums {
  struct Sum {
    trace::DriverCalls calls;
    CallerAddresses caller;
  };

  // They are laid end to end, since when each call was made is not kept.
  void write() {
    Nanos time = start;
    for (Sum& sum : sums) {
      sum.calls.time = time;
      time += sum.calls.busy;
      if (sum.calls.count != 0 && pid == getpid()) emit_calls(sum.calls, sum.caller);
      sum.calls = {};
    }
    start = {};
  }

  std::atomic<void*> owner;
  std::atomic<bool> is_in_use;
  int pid;
  Nanos start;
  Nanos capture_start;
  uint64_t launches_seen_by_upload;
  std::array<Sum, trace::names_of(CallKind{}).size()> sums;
};

// Not initialised by its type, so that it takes no room in the library's file.
alignas(CallSums) std::array<std::byte, 128 * sizeof(CallSums)> sums_storage;
std::atomic<Nanos> first_call_time{};
std::atomic<int> calls_recorded_alone{0};
std::atomic<uint64_t> launch_rounds{0};

std::span<CallSums> all_sums() {
  return {reinterpret_cast<CallSums*>(sums_storage.data()), sums_storage.size() / sizeof(CallSums)};
}

CallSums* sums_of_this_thread() {
  void* const self = __builtin_thread_pointer();
  for (CallSums& sums : all_sums()) {
    void* owner = sums.owner.load(std::memory_order_relaxed);
    if (owner == self || (owner == nullptr && sums.owner.compare_exchange_strong(owner, self)))
      return &sums;
  }
  return nullptr;
}

bool may_record_alone() {
  constexpr int most = 512;
  return take_one(calls_recorded_alone, most);
}

// Whether a kernel was launched since this thread's previous upload, as in a training loop.
bool follows_launch(CallSums& sums) {
  if (has_launched.exchange(false, std::memory_order_relaxed)) ++launch_rounds;
  return std::exchange(sums.launches_seen_by_upload, launch_rounds) != launch_rounds;
}

void add_to_sums(CallSums& own, trace::DriverCalls call, bool is_announced) {
  Nanos no_time{};
  first_call_time.compare_exchange_strong(no_time, call.time, std::memory_order_relaxed);
  const Nanos window = std::max<Nanos>(20ms, (call.time - first_call_time.load()) / 50);
  if (call.kind == CallKind::upload || call.kind == CallKind::pin)
    call.follows_launch = follows_launch(own);
  const bool is_alone =
      is_announced || call.busy >= window || (call.busy >= 2ms && may_record_alone());
  if (own.start != Nanos{} && (is_alone || call.time - own.start > window)) own.write();
  CallSums::Sum& sum = own.sums[static_cast<size_t>(call.kind)];
  if (is_alone || sum.calls.count == 0) call.thread = thread_id();
  if (is_alone) return emit_calls(call, find_own_caller());
  if (own.start == Nanos{}) {
    own.start = call.time;
    own.pid = getpid();
  }
  if (sum.calls.count == 0) {
    sum = {call, find_own_caller()};
    return;
  }
  sum.calls.busy += call.busy;
  sum.calls.bytes += call.bytes;
  sum.calls.follows_launch |= call.follows_launch;
  ++sum.calls.count;
}

}  // namespace

TimedCall::TimedCall(const WatchedCall& call, const uintptr_t* arguments)
    : call_(call),
      arguments_(arguments),
      record_{.time = os::now(), .kind = call.timed_as.value_or(CallKind{}), .call = call.name} {
  constexpr uint64_t mebibyte = uint64_t{1} << 20U;
  if (call.input == CallInput::size) record_.bytes = arguments[call.input_argument];
  // Fetching a few bytes is how programs wait for a result.
  if (record_.bytes < mebibyte && call.name.starts_with("cuMemcpyDtoH")) {
    record_.kind = CallKind::sync;
    record_.bytes = 0;
  }
  // A call that may take long is announced, so that a hang in it shows.
  static std::atomic<int> waits_announced{0};
  const bool is_early_wait = record_.kind == CallKind::sync && take_one(waits_announced, 16);
  is_announced_ = (record_.bytes >= 128 * mebibyte || is_early_wait) && may_record_alone();
  if (!is_announced_) return;
  record_.thread = thread_id();
  emit_calls(record_, find_own_caller());
}

void TimedCall::end(int result) {
  CallSums* own = sums_of_this_thread();
  const bool is_capture = record_.kind == CallKind::capture;
  const bool ends_capture = is_capture && call_.name == "cuStreamEndCapture";
  if (own != nullptr && is_capture && !ends_capture) {
    if (result == 0 && own->capture_start == Nanos{}) own->capture_start = record_.time;
    return;
  }
  if (own != nullptr && ends_capture && own->capture_start != Nanos{})
    record_.time = std::exchange(own->capture_start, {});
  record_.busy = os::now() - record_.time;
  record_.count = 1;
  record_.bytes = result == 0 ? record_.bytes + bytes_described_by(call_, arguments_) : 0;
  // What a thread calls while it captures a graph is a part of that.
  if (own != nullptr && own->capture_start == Nanos{} && !own->is_in_use.exchange(true)) {
    add_to_sums(*own, record_, is_announced_);
    own->is_in_use.store(false, std::memory_order_release);
  } else if (is_announced_) {
    emit(record_);
  }
}

void write_timed_calls() {
  for (CallSums& sums : all_sums()) {
    if (sums.owner == nullptr) return;
    if (sums.is_in_use.exchange(true)) continue;
    sums.write();
    sums.is_in_use = false;
  }
}

}  // namespace jitprobe::probe
