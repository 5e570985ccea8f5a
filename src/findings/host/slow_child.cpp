#include "findings/host/slow_child.h"

#include "findings/catalogue.h"
#include "findings/sampled_start.h"
#include "support/text.h"
#include "timeline/program_name.h"

namespace jitprobe::analysis {
namespace {

Findings find_slow_child(const SampledStart& start) {
  const Timeline& timeline = start.timeline;
  const PathPart waiting =
      start.path.only([&](const Segment& each) { return is_in_tool(timeline, each); });
  const auto name_of = [&](const Segment& each) {
    return timeline.sampling.roles.at(each.pid).name;
  };
  Findings findings;
  for (const PathPart& tool : waiting.split_by(name_of)) {
    if (!start.matters(tool)) continue;
    const std::string name = name_of(*tool.segments().front());
    const size_t runs = tool.split_by(&Segment::pid).size();
    const ActivityKind kind = tool.split_by(&Segment::kind).front().segments().front()->kind;
    findings.push_back(tool.finding(
        FindingId::slow_child, tool.has_own_line() ? Finding::Kind::cost : Finding::Kind::needed,
        format("it waits for its child {}", name),
        {format("The child {}was mostly {}.", runs == 1 ? "" : format("ran {} times, and ", runs),
                names_of(kind).doing)},
        {.advice = "if its result is the same on each start, save that once. Otherwise start it "
                   "early, and wait for it only when the result is needed.",
         .risk = "a saved result goes stale when its inputs change."}));
  }
  return findings;
}

}  // namespace

bool is_in_tool(const Timeline& timeline, const Segment& segment) {
  using enum ActivityKind;
  const auto& processes = timeline.sampling.processes;
  auto process = processes.find(segment.pid);
  const ActivityKind kind = segment.kind;
  if ((kind != compute && kind != sleep && kind != file_write && kind != unknown) ||
      segment.sample == nullptr || process == processes.end() || !process->second->python.empty())
    return false;
  const Text executable = process->second->executable;
  for (size_t steps = 0; steps < processes.size(); ++steps) {
    process = processes.find(process->second->parent);
    if (process == processes.end() || process->second->executable == executable ||
        is_launching_debugger(timeline, process->first))
      return false;
    if (is_launcher(base_name(process->second->executable))) continue;
    return std::ranges::none_of(timeline.processes, [&](const Process& each) {
      return each.pid == segment.pid && each.has_context;
    });
  }
  return false;
}

const FindingType catalogue::slow_child{
    .name = "slow-child",
    .meaning =
        "The program ran another program, such as nvidia-smi or git, and waited long for it.",
    .advice = "Save its result once, or let it run beside the rest of the start.",
    .activity_rule = find_slow_child};

}  // namespace jitprobe::analysis
