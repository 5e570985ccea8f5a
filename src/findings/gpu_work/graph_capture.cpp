#include "findings/catalogue.h"
#include "findings/gpu_work/driver_calls.h"
#include "support/text.h"

namespace jitprobe::analysis {
namespace {

Findings find_graph_capture(const SampledStart& start) {
  // An engine also runs its model before each capture, which goes with the graph.
  const PathPart capturing = start.path.only([&](const Segment& each) {
    const bool is_plain_work =
        each.kind == ActivityKind::compute || each.kind == ActivityKind::gpu_wait ||
        each.kind == ActivityKind::gpu_alloc || each.kind == ActivityKind::gc;
    return each.kind == ActivityKind::graph_capture ||
           (is_plain_work && start.path.place_of(each, FindingId::graph_capture) != nullptr);
  });
  if (!start.matters(capturing)) return {};
  const uint64_t count = sum_driver_calls(capturing.only(ActivityKind::graph_capture)).count;
  return {capturing.finding(
      FindingId::graph_capture, Finding::Kind::cost, "capturing CUDA graphs is slow",
      {count == 0 ? "" : format("It captured {}.", counted(count, "graph")),
       "Graphs cannot be saved, so every start makes them again."},
      {.advice = "capture fewer sizes, or capture each when it is first needed.",
       .risk = "a size with no graph of its own runs slower, or its first use waits for the "
               "capture."})};
}

}  // namespace

const FindingType catalogue::graph_capture{
    .name = "graph-capture",
    .meaning = "Capturing and instantiating CUDA graphs took a large part of the start.",
    .advice = "Capture fewer sizes, or each on first use.",
    .activity_rule = find_graph_capture};

}  // namespace jitprobe::analysis
