#include "probe/cupti/driver_calls.h"

#include <atomic>

#include "cuda/driver/errors.h"
#include "os/clock.h"
#include "probe/common/calls.h"
#include "probe/common/gpu_use.h"
#include "probe/common/objects.h"
#include "probe/common/setting.h"
#include "probe/common/sink.h"
#include "probe/common/system.h"
#include "probe/cupti/api.h"
#include "probe/cupti/clues.h"
#include "probe/cupti/jit_records.h"
#include "probe/cupti/kernel_callbacks.h"

namespace jitprobe::probe {
namespace {

using namespace std::chrono_literals;
using trace::SpanKind;

// More than any CUPTI has, so that one newer than the headers is covered too.
constexpr CUpti_CallbackId callback_id_limit = 2048;
std::array<const WatchedCall*, callback_id_limit> call_of_callback{};

CUpti_SubscriberHandle subscriber = nullptr;
Nanos init_start{};

// Calls nest, when the driver calls itself.
struct CallStack {
  std::array<CallInFlight, 8> flights;
  size_t depth;
};
thread_local CallStack calls{};

// Callbacks for the other calls stay on: those are rare, or announce a new kernel.
bool is_about_a_kernel(const WatchedCall& call) {
  return call.kind == SpanKind::launch ||
         ((call.kind == SpanKind::module_use || call.kind == SpanKind::graph_setup) &&
          !call.makes_handle);
}

template <class Value>
Value argument_at(const CUpti_CallbackData& data, size_t offset) {
  Value value{};
  std::memcpy(&value, static_cast<const char*>(data.functionParams) + offset, sizeof value);
  return value;
}

CallInFlight describe(const WatchedCall& call, const CUpti_CallbackData& data) {
  CallInFlight flight{.call = &call, .correlation = data.correlationId};
  if (call.makes_handle) flight.first_argument = argument_at<uintptr_t>(data, 0);
  if (call.input != CallInput::none) flight.input = argument_at<uintptr_t>(data, call.input_offset);
  if (call.kind == SpanKind::context) flight.device = argument_at<int>(data, sizeof(void*));
  return flight;
}

// A look-up in a module that was not seen to load is the first sign of an old runtime's load.
void flush_after_hidden_load(const CallInFlight& flight) {
  static HandleTable flushed_for;
  if (flight.call->kind != SpanKind::module_use || !flight.call->makes_handle ||
      is_from_known_load(flight.input) || flushed_for.get(flight.input) != 0)
    return;
  flushed_for.put(flight.input, 1);
  flush_jit_records();
}

void on_enter(const WatchedCall& call, const CUpti_CallbackData& data) {
  static std::atomic<bool> devices_recorded{false};
  if (call.kind != SpanKind::driver_init && !devices_recorded && !devices_recorded.exchange(true)) {
    stop_watching_for_clues();
    emit_devices();
  }
  if (call.kind == SpanKind::module_unload) {
    forget_launches();
    return;
  }
  const CallInFlight flight = describe(call, data);
  if (call.kind == SpanKind::launch && was_launched(flight.input)) {
    note_repeated_call();
    return;
  }
  if (calls.depth == calls.flights.size() || (is_about_a_kernel(call) && !hold_kernel_callbacks()))
    return;
  flush_after_hidden_load(flight);
  enter_call(calls.flights[calls.depth++] = flight);
}

// A flush takes 0.2 ms, too much for each of the thousands of calls that eager loading makes.
bool is_worth_a_flush(Nanos duration, int result) {
  static std::atomic<uint64_t> flushes_for_short_calls{0};
  if (driver_error::is_load_error(result) || duration >= 5ms) return true;
  return duration >= 500us && flushes_for_short_calls++ < 32;
}

void on_return(const WatchedCall& call, const CUpti_CallbackData& data) {
  if (calls.depth == 0) return;
  const CallInFlight& flight = calls.flights[calls.depth - 1];
  if (flight.call != &call || flight.correlation != data.correlationId) return;
  const int result = *static_cast<const int*>(data.functionReturnValue);
  const Nanos duration = leave_call(flight, result);
  --calls.depth;
  if (is_worth_a_flush(duration, result)) flush_jit_records();
  if (is_about_a_kernel(call)) release_kernel_callbacks();
  if (call.kind == SpanKind::launch || !is_about_a_kernel(call)) expect_new_kernels();
}

void CUPTIAPI on_callback(void* /*user*/, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                          const void* payload) {
  const KeptErrno kept_errno;
  if (domain == CUPTI_CB_DOMAIN_RESOURCE && id == CUPTI_CBID_RESOURCE_CU_INIT_FINISHED &&
      init_start != Nanos{}) {
    // The first cuInit has no API callback, and none at all if it fails.
    const Callers callers = find_callers(0);
    emit(trace::Span{.time = init_start,
                     .thread = thread_id(),
                     .kind = SpanKind::driver_init,
                     .call = "cuInit",
                     .api = callers.api,
                     .api_file = callers.api_file,
                     .asker = callers.asker,
                     .outcome = {.end = os::now()}});
  } else if (domain == CUPTI_CB_DOMAIN_DRIVER_API && id < callback_id_limit &&
             call_of_callback[id] != nullptr) {
    const auto& data = *static_cast<const CUpti_CallbackData*>(payload);
    (data.callbackSite == CUPTI_API_ENTER ? on_enter : on_return)(*call_of_callback[id], data);
  }
}

}  // namespace

bool subscribe_to_calls(Buffer& problem) {
  if (!check(cupti().subscribe(&subscriber, on_callback, nullptr), "subscribing", problem)) {
    return false;
  }
  cupti().enable_callback(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE,
                          CUPTI_CBID_RESOURCE_CU_INIT_FINISHED);
  for (CUpti_CallbackId id = 1; id < callback_id_limit; ++id) {
    const char* name = nullptr;
    if (cupti().get_callback_name(CUPTI_CB_DOMAIN_DRIVER_API, id, &name) != CUPTI_SUCCESS ||
        name == nullptr) {
      continue;
    }
    const FoundCall found = find_watched_call(name);
    if (found.call == nullptr || found.call->kind == SpanKind::address_lookup ||
        found.call->kind == SpanKind::checked_call || found.call->timed_as)
      continue;
    if (!found.is_known) {
      note_unknown_version(*found.call);
      continue;
    }
    call_of_callback[id] = found.call;
    cupti().enable_callback(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, id);
    if (is_about_a_kernel(*found.call)) add_kernel_callback(subscriber, id);
  }
  return true;
}

void note_init_start() { init_start = os::now(); }

void unsubscribe_from_calls() { cupti().unsubscribe(subscriber); }

}  // namespace jitprobe::probe
