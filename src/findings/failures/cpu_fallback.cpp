#include "findings/failures/cpu_fallback.h"

#include "cuda/variables/names.h"
#include "findings/catalogue.h"
#include "findings/failures/failure.h"
#include "findings/libraries/library_finding.h"
#include "support/text.h"
#include "timeline/unfollowed_processes.h"
#include "trace/thresholds.h"

namespace jitprobe::analysis {
namespace {

bool has_used_gpu(const Timeline& timeline) {
  return std::ranges::any_of(timeline.spans, [](const Span& span) {
    return is_driver_call(span.kind) && span.kind != SpanKind::driver_init &&
           span.outcome.result == 0;
  });
}

bool is_gpu_turned_off(const Timeline& timeline) {
  const auto turns_it_off = [](trace::TextList variables) {
    return std::ranges::any_of(variables, variable::turns_gpu_off);
  };
  return std::ranges::any_of(timeline.processes, [&](const Process& process) {
    return process.setting != nullptr && turns_it_off(process.setting->variables);
  });
}

// A start that is cut off in an import or a wait may yet have used the GPU through other code.
bool was_stopped_before_its_work(const Timeline& timeline) {
  const auto stop = std::ranges::find_if(
      timeline.marks, [](const trace::Mark* mark) { return mark->cause != trace::Cause::until; });
  if (stop == timeline.marks.end() || find_mark(timeline, trace::Cause::until) != nullptr ||
      std::ranges::any_of(timeline.trace->all<trace::ProcessState>(),
                          &trace::ProcessState::is_serving))
    return false;
  const Nanos window =
      std::min<Nanos>(threshold::busy_window, ((*stop)->time - timeline.start) / 2);
  Nanos computing{};
  for (const Segment& segment : clipped(timeline.path, (*stop)->time - window, (*stop)->time)) {
    if (segment.kind == ActivityKind::compute || segment.kind == ActivityKind::cpu_wait)
      computing += segment.duration();
  }
  return computing < window / 2;
}

// The finding that says why the GPU's back end did not start.
std::optional<Finding> find_obstacle(const Timeline& timeline) {
  Nanos refusal = timeline.start;
  for (const Span& span : timeline.spans) {
    if (span.kind == SpanKind::driver_init || span.kind == SpanKind::driver_search)
      refusal = std::max(refusal, span.end);
  }
  // A program that exits right away has given up, whatever its status.
  const bool has_gone_on = timeline.target_end() - refusal >= threshold::going_on;
  for (const FindingType* type :
       {&catalogue::stub_driver, &catalogue::driver_too_old, &catalogue::driver_failed}) {
    for (Finding& finding : type->rule(timeline)) {
      if (!finding.is_implied)
        return has_gone_on ? std::optional(std::move(finding)) : std::nullopt;
    }
  }
  if (was_stopped_before_its_work(timeline)) return std::nullopt;
  const auto* fault = choose_fault(timeline, &trace::LibraryFault::is_back_end);
  return fault == nullptr ? std::nullopt : std::optional(library_finding(*fault));
}

Findings find_cpu_fallback(const Timeline& timeline) {
  if (has_used_gpu(timeline)) return {};
  const bool has_stopped_by_itself =
      timeline.marks.empty() && timeline.target_exit != nullptr &&
      (timeline.target_exit->status != 0 || timeline.target_exit->signal != 0);
  if (has_stopped_by_itself || !find_failed_processes(timeline).empty() ||
      is_gpu_turned_off(timeline) || !find_unrecorded(timeline).empty())
    return {};
  std::optional<Finding> finding = find_obstacle(timeline);
  if (!finding) return {};
  finding->evidence =
      format("No process used the GPU, since {}. {}", finding->title, finding->evidence);
  finding->id = FindingId::cpu_fallback;
  finding->title = "the program could not reach the GPU, and went on without it";
  return {*finding};
}

}  // namespace

bool has_fallen_back_to_cpu(const Timeline& timeline) {
  return !find_cpu_fallback(timeline).empty();
}

const FindingType catalogue::cpu_fallback{
    .name = "cpu-fallback",
    .meaning =
        "GPU code that is installed failed to load or to start, and the program carried on without "
        "the GPU.",
    .advice = "The finding names the library or the driver's error that stood in the way.",
    .rule = find_cpu_fallback,
    .needs_loader = true,
    .explains_absent_cuda = true,
    .is_outside_cuda = true};

}  // namespace jitprobe::analysis
