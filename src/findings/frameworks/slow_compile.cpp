#include "findings/catalogue.h"
#include "findings/sampled_start.h"
#include "support/text.h"
#include "trace/thresholds.h"

namespace jitprobe::analysis {
namespace {

// A fix that leaves whole steps out has all their time at stake, and not only the compiler's.
void claim_spared_steps(const SampledStart& start, const Place& place, Finding& finding) {
  const auto step_of = [&](const Segment& segment) {
    const Place* step = start.frame_of(segment).step;
    return step == nullptr ? Text() : step->step;
  };
  std::vector<std::string> steps;
  for (const PathPart& part : start.path.split_by(step_of)) {
    const Text step = step_of(*part.segments().front());
    if (std::ranges::count(place.advice.spares, step) == 0) continue;
    steps.emplace_back(step);
    for (const Segment* segment : part.segments())
      finding.intervals.push_back({segment->start, segment->end});
  }
  if (!steps.empty())
    finding.evidence =
        format("The fix spares most of {}: {}. {}", steps.size() == 1 ? "this step" : "these steps",
               join(steps, "; "), finding.evidence);
}

Finding slow_compile_finding(const SampledStart& start, const PathPart& work) {
  const Framework& framework = *work.segments().front()->framework;
  const PathPart all = start.work_of(framework);
  const Place* place = work.main_place(FindingId::slow_compile);
  Finding finding = work.finding(
      FindingId::slow_compile, work.has_own_line() ? Finding::Kind::cost : Finding::Kind::needed,
      format("{} does a part of its work on every start", framework.name),
      {all.describe_stages(),
       format("Even with a full cache, {} of that comes back.", human_time(work.time()))},
      {.advice = "compile fewer or smaller functions, or run without the compiler.",
       .risk = "code that is not compiled runs slower from then on."},
      work.has_own_line() ? Lines::added : Lines::left_out);
  if (place != nullptr) claim_spared_steps(start, *place, finding);
  return finding;
}

Findings find_slow_compile(const SampledStart& start) {
  std::vector<Interval> explained;
  for (const Finding& finding : catalogue::recompiles.activity_rule(start))
    explained.insert(explained.end(), finding.intervals.begin(), finding.intervals.end());
  const IntervalSet taken(std::move(explained));
  const PathPart compiling =
      start.path.only(ActivityKind::framework_compile).only([&](const Segment& segment) {
        return !segment.is_cacheable && taken.within({segment.start, segment.end}) == Nanos{};
      });
  Findings findings;
  for (const PathPart& work : compiling.split_by(&Segment::framework)) {
    if (start.matters(work) && work.time() >= threshold::slow_compile)
      findings.push_back(slow_compile_finding(start, work));
  }
  return findings;
}

}  // namespace

const FindingType catalogue::slow_compile{
    .name = "slow-compile",
    .meaning =
        "A framework spent long on the parts of a compile that no cache spares, such as tracing "
        "the Python code and looking its results up.",
    .advice =
        "Compile less, such as only the block that a model repeats. The finding has the stages.",
    .activity_rule = find_slow_compile};

}  // namespace jitprobe::analysis
