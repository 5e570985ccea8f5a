#include "probe/common/calls.h"

#include <atomic>

#include "cuda/driver/errors.h"
#include "os/clock.h"
#include "probe/common/gpu_use.h"
#include "probe/common/image_in_use.h"
#include "probe/common/image_summary.h"
#include "probe/common/objects.h"
#include "probe/common/process_view.h"
#include "probe/common/sink.h"
#include "probe/common/system.h"

namespace jitprobe::probe {
namespace {

using namespace std::chrono_literals;
using trace::SpanKind;

// Calls other than loads and compiles may sit in a program's hot loop. The first few of each, and
// the first use of each module, are recorded as they start; the rest only if they turn out slow, or
// fail to load code.
constexpr int calls_always_recorded = 32;
constexpr int failures_recorded = 1024;
constexpr Nanos slow_call = 1ms;

std::array<std::atomic<int>, max_watched_calls> times_recorded{};
std::atomic<int> failures{0};
HandleTable module_of_handle;
HandleTable used_modules;

// Eager loading gives the driver thousands of images in a row, most of them for under a
// millisecond. Each load of such a burst gets one record, at its end, and shares the burst's
// callers. A compile within it still shows at its start, by its own record. The records of loads
// that were quick, succeeded and did no JIT are written many at once.
class LoadBurst {
 public:
  // Whether this load goes on with a burst. `frame` tells the thread and the depth of its stack.
  bool takes(const CallInFlight& flight, uintptr_t frame) {
    if (flight.call->input != CallInput::image || is_taken_.exchange(true)) return false;
    const bool goes_on =
        frame == frame_ && flight.caller == caller_ && flight.start - last_end_ < 1ms;
    length_ = goes_on ? length_ + 1 : 0;
    frame_ = frame;
    caller_ = flight.caller;
    writes_at_start_ = count_of_writes();
    return true;
  }

  // Whether nothing was recorded during the current load.
  bool was_uneventful() const { return count_of_writes() == writes_at_start_; }

  bool is_long(const CallInFlight& flight) const {
    return length_ > calls_always_recorded && readable_bytes_at(flight.input) != 0;
  }

  // For the end of each load that it took.
  void release(Nanos recording_time) {
    last_end_ = os::now();
    uncharged = recording_time;
    is_taken_ = false;
  }

  Callers callers;
  Nanos uncharged{};  // What the previous load's record took, after its own end.

 private:
  std::atomic<bool> is_taken_{false};
  uintptr_t frame_ = 0;
  uintptr_t caller_ = 0;
  Nanos last_end_{};
  size_t length_ = 0;
  uint64_t writes_at_start_ = 0;
};
LoadBurst burst;

bool is_recorded_at_start(const CallInFlight& flight, uintptr_t module) {
  const WatchedCall& call = *flight.call;
  // Eager loading makes tens of thousands of these, with other operations.
  constexpr int compile_operation = 1;
  if (call.kind == SpanKind::compiler_call)
    return static_cast<int>(flight.first_argument) == compile_operation;
  if (call.kind == SpanKind::module_load || call.kind == SpanKind::runtime_compile) {
    return true;
  }
  if (module != 0 && used_modules.get(module) == 0) {
    used_modules.put(module, 1);
    return true;
  }
  return take_one(times_recorded[index_of(call)], calls_always_recorded);
}

uintptr_t module_used_by(const CallInFlight& flight) {
  // Every compiler's call takes its program first, and the one that creates it a pointer to that.
  if (flight.call->kind == SpanKind::runtime_compile)
    return flight.call->makes_handle ? 0 : flight.first_argument;

  return flight.call->input == CallInput::handle ? module_of_handle.get(flight.input) : 0;
}

// Within the other calls that are recorded, the driver may hold its locks, or not be ready.
bool works_on_module(const WatchedCall& call) {
  return call.kind == SpanKind::module_load || call.kind == SpanKind::module_use ||
         call.kind == SpanKind::launch || call.kind == SpanKind::graph_setup;
}

// Returns how long the image's headers took to read. That is mostly page faults, from a disk on a
// cold start, which the driver would otherwise take. So it is no cost of the probe's.
Nanos emit_span(const CallInFlight& flight, const trace::Outcome& outcome) {
  refresh_objects();
  const Nanos start = os::now();
  ImageSummary image;
  if (flight.call->input == CallInput::image) summarise_image_in_memory(flight.input, image);
  if (flight.call->input == CallInput::path) summarise_image_in_file(flight.input, image);
  const Nanos reading = os::now() - start;
  const bool is_compile = flight.call->kind == SpanKind::compiler_call;
  if (is_compile) summarise_image_in_memory(find_image_in_use(), image);
  Buffer name;
  if (flight.call->input == CallInput::name) read_text_in_memory(flight.input, name);
  const Callers callers = flight.is_in_long_burst ? burst.callers : find_callers(flight.caller);
  if (flight.holds_burst) burst.callers = callers;
  const std::string_view caller = file_holding(callers.nearest);
  const trace::Span span{
      .time = flight.start - outcome.overhead,
      .thread = thread_id(),
      .id = flight.id,
      .kind = flight.call->kind,
      .call = flight.call->name,
      .file = is_compile ? "" : image.file.view(),
      .image = is_compile ? image.file.view() : "",
      .address = image.address,
      .caller = caller == image.file.view() ? "" : caller,
      .entries = image.entries.view(),
      .link_inputs = image.link_inputs.view(),
      .name = name.view(),
      .api = callers.api,
      .api_file = callers.api_file,
      .asker = callers.asker,
      .asker_function =
          flight.call->kind == SpanKind::runtime_compile ? find_asker_function(callers.asker) : "",
      .correlation = flight.correlation,
      .current_gpu = works_on_module(*flight.call) ? current_gpu_among_several() : 0,
      .outcome = outcome};
  if (flight.is_in_long_burst && outcome.result == 0 && outcome.end - flight.start < slow_call &&
      burst.was_uneventful()) {
    emit_later(span);
  } else {
    emit(span);
  }
  return reading;
}

// Returns the module or program that the call worked on.
uintptr_t note_new_handle(const CallInFlight& flight, uintptr_t module) {
  const uintptr_t handle = *reinterpret_cast<const uintptr_t*>(flight.first_argument);
  switch (flight.call->kind) {
    case SpanKind::runtime_compile:
      return handle;
    case SpanKind::graph_setup:
      forget_launches_of(handle);
      break;
    case SpanKind::module_load:
      module = handle;
      used_modules.put(handle, 0);
      break;
    default:
      break;
  }
  module_of_handle.put(handle, module);
  return module;
}

}  // namespace

void enter_call(CallInFlight& flight) {
  if (flight.call->kind == SpanKind::context)
    flight.makes_context = will_make_context(*flight.call, flight.device);
  flight.start = os::now();
  flight.holds_burst = burst.takes(flight, reinterpret_cast<uintptr_t>(__builtin_frame_address(0)));
  flight.is_in_long_burst = flight.holds_burst && burst.is_long(flight);
  if (flight.is_in_long_burst) {
    flight.overhead = burst.uncharged;
    return;
  }
  const uintptr_t module = module_used_by(flight);
  if (!is_recorded_at_start(flight, module)) return;
  flight.id = next_span_id();
  const Nanos reading = emit_span(flight, {.module = module});
  flight.overhead = os::now() - flight.start - reading;
}

Nanos leave_call(const CallInFlight& flight, int result) {
  const WatchedCall& call = *flight.call;
  trace::Outcome outcome{.end = os::now(),
                         .result = result,
                         .module = module_used_by(flight),
                         .overhead = flight.overhead};
  if (result == 0) {
    if (call.makes_handle) outcome.module = note_new_handle(flight, outcome.module);
    if (flight.makes_context) outcome.gpu = note_new_context(call, flight.device);
    if (call.kind == SpanKind::launch) outcome.gpu = note_launch(flight.input);
  }
  const Nanos duration = outcome.end - flight.start;
  if (flight.id != 0) {
    emit(trace::SpanEnd{.id = flight.id, .outcome = outcome});
  } else if (flight.is_in_long_burst || duration >= slow_call || outcome.gpu != 0 ||
             (driver_error::is_load_error(result) && take_one(failures, failures_recorded))) {
    emit_span(flight, outcome);
  }
  if (flight.holds_burst) burst.release(os::now() - outcome.end);
  return duration;
}

bool is_from_known_load(uintptr_t handle) { return module_of_handle.get(handle) != 0; }

void note_unknown_version(const WatchedCall& call) {
  static std::array<std::atomic<bool>, max_watched_calls> noted{};
  if (!noted[index_of(call)].exchange(true)) emit(trace::UnknownCall{.call = call.name});
}

}  // namespace jitprobe::probe
