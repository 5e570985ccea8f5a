#include "findings/outcome.h"

#include <algorithm>

#include "findings/catalogue.h"
#include "findings/failures/cpu_fallback.h"
#include "findings/finding.h"
#include "timeline/endings.h"
#include "timeline/unfinished_start.h"
#include "timeline/unfollowed_processes.h"
#include "trace/thresholds.h"

namespace jitprobe::analysis {
namespace {

using Reason = StartupEnd::Reason;

// When the run was cut off. A signal that the program long outlived, as one to reload, is no stop.
std::optional<Nanos> find_stop(const Timeline& timeline) {
  if (const trace::Mark* timeout = find_mark(timeline, trace::Cause::timeout)) return timeout->time;
  for (const trace::Mark* mark : timeline.marks) {
    if (mark->cause == trace::Cause::signal &&
        timeline.target_end() - mark->time < threshold::quiet_period)
      return mark->time;
  }
  return std::nullopt;
}

bool was_busy_before(const Timeline& timeline, Nanos time) {
  constexpr Nanos window = threshold::busy_window;
  Nanos cpu{};
  for (const trace::Usage* usage : timeline.trace->all<trace::Usage>()) {
    if (usage->time > time - window && usage->time <= time) cpu += usage->cpu;
  }
  return cpu > window / 10;
}

// The driver and MPI spin while they wait, which looks like work.
bool was_in_one_wait_before(const Timeline& timeline, Nanos time) {
  const Segments last = clipped(timeline.path, time - threshold::quiet_period, time);
  return !last.empty() && std::ranges::all_of(last, [&](const Segment& segment) {
    const bool is_in_call = segment.calls != nullptr && segment.calls == last.front().calls;
    return is_in_call || segment.kind == ActivityKind::network_wait ||
           segment.kind == ActivityKind::cpu_wait;
  }) && std::ranges::count(last, Segment::WaitsFor::peer, &Segment::waits_for) != 0;
}

bool has_fatal_finding(const Timeline& timeline, const StartupEnd& end) {
  using FailsStart = FindingType::FailsStart;
  return std::ranges::any_of(ids_of_run(), [&](FindingId id) {
    const FindingType& type = type_of(id);
    const bool is_fatal =
        type.fails_start == FailsStart::always ||
        (type.fails_start == FailsStart::unless_a_kernel_ran && !end.kernel_has_run);
    return is_fatal && has_failure(type.rule(timeline));
  });
}

Start judge_stopped(const Timeline& timeline, const StartupEnd& end, Nanos stop) {
  const Start still_starting{StartOutcome::still_starting, {stop, Reason::cut_short}};
  if (!timeline.trace->header.until.empty()) return still_starting;
  const bool is_settled = end.kernel_has_run && stop - end.last_event > threshold::quiet_period;
  if (!is_settled && !spans_running_at(timeline, stop).empty()) return still_starting;
  const auto states = timeline.trace->all<trace::ProcessState>();
  if (std::ranges::any_of(states, &trace::ProcessState::is_serving))
    return {StartOutcome::ready, {end.last_event}};
  // On Windows, nothing shows whether it is busy, or waits for its user.
  if (is_settled && timeline.trace->header.is_from_windows()) return {StartOutcome::unknown, end};
  // A busy program may be doing its real work or be stuck in a loop, and the trace cannot tell.
  if (is_settled && was_busy_before(timeline, stop) && !was_in_one_wait_before(timeline, stop))
    return {StartOutcome::unknown, end};
  return still_starting;
}

}  // namespace

Start judge_start(const Timeline& timeline) {
  StartupEnd end = find_startup_end(timeline);
  if (end.reason == Reason::until)
    return {find_unfinished_start(timeline) ? StartOutcome::still_starting : StartOutcome::ready,
            end};
  if (has_fatal_finding(timeline, end) && !has_fallen_back_to_cpu(timeline))
    return {StartOutcome::failed, end};
  const auto is_settled_at = [&end](Nanos time) {
    return end.kernel_has_run && time - end.time > threshold::quiet_period;
  };
  if (const Process* child = find_failure_behind_launcher(timeline);
      child != nullptr && !is_settled_at(child->bad_end->time)) {
    end.time = std::max(end.time, child->bad_end->time);
    return {StartOutcome::failed, end};
  }
  if (const auto stop = find_stop(timeline)) return judge_stopped(timeline, end, *stop);

  const trace::Exit* exit = timeline.target_exit;
  if (exit == nullptr) {
    // Of a launch from an IDE, only the probes' records are there.
    const bool ran = timeline.close != nullptr && end.kernel_has_run;
    return {ran && end.reason == Reason::last_event ? StartOutcome::ready : StartOutcome::unknown,
            end};
  }
  const bool ended_badly = exit->status != 0 || exit->signal != 0;
  if (!ended_badly && has_unfollowed_process(timeline)) return {StartOutcome::unknown, end};
  if (timeline.trace->header.until.empty() && (!ended_badly || is_settled_at(exit->time))) {
    return {end.reason == Reason::cut_short ? StartOutcome::unknown : StartOutcome::ready, end};
  }
  end.time = std::max(end.time, exit->time);
  return {StartOutcome::failed, end};
}

}  // namespace jitprobe::analysis
