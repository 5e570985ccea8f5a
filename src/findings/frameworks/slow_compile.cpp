#include "findings/catalogue.h"
#include "findings/sampled_start.h"
#include "support/text.h"
#include "trace/thresholds.h"

namespace jitprobe::analysis {
namespace {

Finding slow_compile_finding(const SampledStart& start, const PathPart& work) {
  const Framework& framework = *work.segments().front()->framework;
  const PathPart all = start.work_of(framework);
  return work.finding(
      FindingId::slow_compile, work.has_own_line() ? Finding::Kind::cost : Finding::Kind::needed,
      format("{} does a part of its work on every start", framework.name),
      {all.describe_stages(),
       format("{} of that lies outside what its cache keeps.", human_time(work.time()))},
      {.advice = "compile fewer or smaller functions, or run without the compiler.",
       .risk = "code that is not compiled runs slower from then on."});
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
