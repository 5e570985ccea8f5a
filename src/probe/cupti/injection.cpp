// The CUPTI source's entry points.
#include <cstdlib>

#include "os/clock.h"
#include "probe/common/debug_log.h"
#include "probe/common/objects.h"
#include "probe/common/sink.h"
#include "probe/common/system.h"
#include "probe/cupti/api.h"
#include "probe/cupti/clues.h"
#include "probe/cupti/driver_calls.h"
#include "probe/cupti/hand_over.h"
#include "probe/cupti/jit_records.h"

namespace jitprobe::probe {
namespace {

void let_go() {
  const KeptErrno kept_errno;
  if (!owns_jit_records()) return;
  const Nanos start = os::now();
  debug_log({"hands CUPTI over to the program"});
  unsubscribe_from_calls();
  emit_own_work(start);
  stop_jit_records();
  emit(trace::Blind{.reason = "the program began to use CUPTI itself"});
}

bool start_recording_once() {
  static const bool has_trace = start_recording(trace::Source::cupti, own_environment());
  return has_trace;
}

bool attach(Buffer& problem) {
  Buffer path;
  if (!choose_cupti(path, problem) || !load_cupti(path.c_str(), problem)) return false;
  if (!arrange_hand_over(let_go)) {
    problem.append("it could not be handed over to the program");
    return false;
  }
  if (!subscribe_to_calls(problem)) return false;
  if (!start_jit_records(problem)) {
    unsubscribe_from_calls();
    return false;
  }
  // Windows has ended CUPTI's threads by then. The flush after each slow call has to do there.
  if constexpr (!on_windows) std::atexit(flush_jit_records);
  return true;
}

}  // namespace
}  // namespace jitprobe::probe

using namespace jitprobe;
using namespace jitprobe::probe;

// The driver calls this at the very start of the first cuInit.
// NOLINTNEXTLINE(readability-identifier-naming)
JITPROBE_EXPORTED int InitializeInjection() {
  const KeptErrno kept_errno;
  const Nanos start = os::now();
  if (!start_recording_once()) return 1;
  refresh_objects();
  emit_setting_once();
  Buffer problem;
  if (!attach(problem)) {
    debug_log({"cannot use CUPTI: ", problem.view()});
    emit(trace::Blind{.reason = problem.view()});
  }
  start_watching_for_clues();
  emit_own_work(start);
  note_init_start();
  return 1;
}

// For a program to call by itself. Under cuda-gdb the driver loads the debugger's library in place
// of this one, and other CUDA debuggers may do the same.
JITPROBE_EXPORTED void jitprobe_watch() {
  const KeptErrno kept_errno;
  if (start_recording_once()) start_watching_for_clues();
}
