// The CUPTI source's entry points, and its callbacks around driver calls.
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdlib>

#include "probe/common/calls.h"
#include "probe/common/setting.h"
#include "probe/common/sink.h"
#include "probe/common/system.h"
#include "probe/cupti/api.h"
#include "probe/cupti/jit_records.h"
#include "probe/cupti/loaded_files.h"
#include "support/variables.h"
#include "trace/driver_errors.h"

namespace jitprobe::probe {
namespace {

using namespace std::chrono_literals;
using trace::Activity;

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

void disable_launch_callbacks() {
  for (CUpti_CallbackId id = 0; id < callback_id_limit; ++id) {
    if (call_of_callback[id] != nullptr && call_of_callback[id]->activity == Activity::launch) {
      cupti().enable_callback(0, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, id);
    }
  }
}

void on_enter(const WatchedCall& call, const CUpti_CallbackData& data) {
  static std::atomic<bool> devices_recorded{false};
  if (call.activity != Activity::driver_init && !devices_recorded.exchange(true)) emit_devices();
  if (++calls.depth > calls.flights.size()) return;
  CallInFlight& flight = calls.flights[calls.depth - 1];
  flight = {.call = &call,
            .arguments = static_cast<const uintptr_t*>(data.functionParams),
            .correlation = data.correlationId};
  enter_call(flight);
}

// A flush takes 0.2 ms, too much for each of the thousands of calls that eager loading makes.
bool is_worth_a_flush(Nanos duration, int result) {
  static std::atomic<uint64_t> flushes_for_short_calls{0};
  if (driver_error::is_load_error(result) || duration >= 5ms) return true;
  return duration >= 500us && flushes_for_short_calls++ < 32;
}

void on_return(const WatchedCall& call, const CUpti_CallbackData& data) {
  if (calls.depth == 0 || calls.depth-- > calls.flights.size()) return;
  const int result = *static_cast<const int*>(data.functionReturnValue);
  const Nanos duration = leave_call(calls.flights[calls.depth], result);
  if (is_worth_a_flush(duration, result)) {
    const Nanos start = now();
    flush_jit_records();
    emit_own_work(start);
  }
  if (call.activity == Activity::launch && result == 0) disable_launch_callbacks();
}

void CUPTIAPI on_callback(void* /*user*/, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                          const void* payload) {
  const int saved_errno = errno;
  if (domain == CUPTI_CB_DOMAIN_RESOURCE && id == CUPTI_CBID_RESOURCE_CU_INIT_FINISHED &&
      init_start != Nanos{}) {
    // The first cuInit has no API callback, and none at all if it fails.
    emit(trace::Span{.time = init_start,
                     .thread = thread_id(),
                     .activity = Activity::driver_init,
                     .call = "cuInit",
                     .outcome = {.end = now()}});
  } else if (domain == CUPTI_CB_DOMAIN_DRIVER_API && id < callback_id_limit &&
             call_of_callback[id] != nullptr) {
    const auto& data = *static_cast<const CUpti_CallbackData*>(payload);
    (data.callbackSite == CUPTI_API_ENTER ? on_enter : on_return)(*call_of_callback[id], data);
  }
  errno = saved_errno;
}

bool subscribe(Buffer& problem) {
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
    call_of_callback[id] = find_watched_call(name);
    if (call_of_callback[id] != nullptr) {
      cupti().enable_callback(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, id);
    }
  }
  return true;
}

bool attach(Buffer& problem) {
  // CUPTI has one subscriber and one set of buffers. They are the target's if it may want them.
  if (const auto own = find_file_named("libcupti")) {
    problem.append("the program brings its own, ");
    problem.append(base_name(own->name));
    return false;
  }
  const std::string_view path = value_of(environ, variable::cupti_library);
  if (path.empty()) {
    problem.append("libcupti was not found");
    return false;
  }
  if (!load_cupti(path.data(), problem) || !subscribe(problem)) return false;
  if (start_jit_records(problem)) return true;
  cupti().unsubscribe(subscriber);
  return false;
}

}  // namespace
}  // namespace jitprobe::probe

using namespace jitprobe;
using namespace jitprobe::probe;

#pragma GCC visibility push(default)
extern "C" {

// The loader source sets this if it sees the driver's calls itself (loader/cupti_standby.h).
bool jitprobe_cupti_stays_out = false;

// The driver calls this at the very start of the first cuInit.
int InitializeInjection() {  // NOLINT(readability-identifier-naming)
  const int saved_errno = errno;
  const Nanos start = now();
  if (!jitprobe_cupti_stays_out && start_recording(trace::Source::cupti, environ)) {
    emit_setting();
    Buffer problem;
    if (attach(problem)) {
      std::atexit(flush_jit_records);
    } else {
      emit(trace::Blind{.reason = problem.view()});
    }
    emit_own_work(start);
    init_start = now();
  }
  errno = saved_errno;
  return 1;
}
}
#pragma GCC visibility pop
