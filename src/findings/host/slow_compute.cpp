#include "findings/catalogue.h"
#include "findings/sampled_start.h"
#include "support/text.h"
#include "trace/thresholds.h"

namespace jitprobe::analysis {
namespace {

Finding own_work_finding(const PathPart& work) {
  const std::string place = short_place(work.where());
  const PathPart main_part = work.by_inside().front();
  const std::string inside = short_place(main_part.inside());
  return work.finding(
      FindingId::slow_compute, Finding::Kind::cost,
      place.empty() ? "the program computes on the CPU" : format("{} computes on the CPU", place),
      {inside.empty() ? "" : format("{} of it is in {}.", human_time(main_part.time()), inside)},
      {.advice = "if the result is the same on each start, save it once and load it. If the start "
                 "does not need it, do it later or in another thread.",
       .risk = "a saved result goes stale when its inputs change."},
      !place.empty());
}

Findings find_slow_compute(const SampledStart& start) {
  // Without a Python frame, an interpreter is setting itself up or shutting down.
  const PathPart computing = start.path.only(ActivityKind::compute).only([&](const Segment& each) {
    const Frame& frame = start.frame_of(each);
    const auto process = start.timeline.sampling.processes.find(each.pid);
    return frame.python != 0 || frame.own != 0 ||
           process == start.timeline.sampling.processes.end() || process->second->python.empty() ||
           !process->second->gaps.empty();
  });
  const auto place_of = [&](const Segment& segment) {
    return computing.place_of(segment, FindingId::slow_compute);
  };
  Findings findings;
  for (const PathPart& work : computing.only(place_of).split_by(place_of)) {
    if (start.matters(work))
      findings.push_back(work.finding(FindingId::slow_compute, Finding::Kind::cost,
                                      "the program computes on the CPU", {}, {}));
  }
  // A loop spreads its time over its lines, so they are weighed by function.
  const auto function_of = [&](const Segment& segment) {
    return start.timeline.sampling.stacks[segment.where].code;
  };
  for (const PathPart& work : computing.only(std::not_fn(place_of)).split_by(function_of)) {
    if (start.matters(work) && work.by_line().front().time() >= threshold::hot_line_in(work.time()) &&
        work.time() >= threshold::slow_function_in(start.total()))
      findings.push_back(own_work_finding(work));
  }
  return findings;
}

}  // namespace

const FindingType catalogue::slow_compute{
    .name = "slow-compute",
    .meaning =
        "The program computed for long on the CPU at one place, such as to fill weights with "
        "random numbers.",
    .advice =
        "Build models on the GPU or the meta device. Save other results, or compute them later.",
    .activity_rule = find_slow_compute};

}  // namespace jitprobe::analysis
