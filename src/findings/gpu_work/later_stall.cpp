#include "findings/catalogue.h"
#include "findings/sampled_start.h"
#include "support/text.h"
#include "trace/thresholds.h"

namespace jitprobe::analysis {
namespace {

void explain(Finding& finding, const PathPart& work) {
  finding.kind = Finding::Kind::cost;
  finding.where = work.where();
  for (const std::string& sentence : {work.describe_lines(), work.describe_stages()})
    finding.evidence += sentence.empty() ? "" : " " + sentence;
  if (const Place* place = work.main_place(FindingId::recompiles))
    finding.fix.alternative =
        format("If it had compiled that function before: {}", place->advice.fix);
}

Findings find_later_stall(const SampledStart& start) {
  const Timeline& timeline = start.timeline;
  const Nanos ready = start.start.end.time;
  if (start.start.outcome != StartOutcome::ready) return {};
  std::vector<Interval> compiles;
  for (const Span& span : timeline.spans) {
    const bool is_compile = span.kind == SpanKind::jit_compile || is_runtime_compile(span.kind);
    if (is_compile && span.end > ready && span.self >= threshold::later_stall &&
        (timeline.processes[span.process].uses_cuda() ||
         timeline.processes[client_of(timeline, span.process)].uses_cuda()))
      compiles.push_back({std::max(span.start, ready), span.end});
  }
  const Segments later = clipped(timeline.path, ready, timeline.end);
  PathPart in_framework(timeline);
  for (const Segment& segment : later) {
    // A compile also collects garbage, imports and reads.
    if (segment.kind != ActivityKind::framework_compile && segment.kind != ActivityKind::autotune &&
        start.frame_of(segment).framework == nullptr)
      continue;
    compiles.push_back({segment.start, segment.end});
    in_framework.add(segment);
  }
  if (IntervalSet(compiles).within({ready, timeline.end}) < threshold::later_stall) return {};
  const Nanos earliest = std::ranges::min(compiles, {}, &Interval::start).start;
  Finding finding{
      .id = FindingId::later_stall,
      .kind = Finding::Kind::recurring,
      .owner = "after start-up",
      .title = "the program compiled after it was ready",
      .evidence =
          format("The first such compile began at {}.", human_time(earliest - timeline.start)),
      .fix = {.advice = "run each kernel and size once before the program says that it is ready.",
              .risk = "start-up takes that much longer."},
      // Reports list the stalls themselves, and the driver's compiles have findings of their own.
      .is_implied = in_framework.time() < threshold::slow_activity_in(start.total()),
      .intervals = std::move(compiles)};
  if (!finding.is_implied) explain(finding, in_framework);
  return {finding};
}

}  // namespace

const FindingType catalogue::later_stall{
    .name = "later-stall",
    .meaning = "The driver, a framework or a compiler compiled code after start-up had ended.",
    .advice = "Warm each kernel and size up before the program says that it is ready.",
    .activity_rule = find_later_stall,
    .precedence = Precedence::covers,
    .works_without_samples = true};

}  // namespace jitprobe::analysis
