#include "timeline/build/steps.h"

namespace jitprobe::analysis {

void add_container_spans(Timeline& timeline) {
  std::map<std::pair<Nanos, SpanKind>, const trace::ContainerStep*> steps;
  for (const auto* step : timeline.trace->all<trace::ContainerStep>())
    steps[{step->time, step->kind}] = step;
  // Every span is some process's, also where the program was never seen.
  if (!steps.empty() && timeline.processes.empty()) timeline.processes.emplace_back();
  for (const auto& [key, step] : steps) {
    const bool is_open = step->end == Nanos{};
    const Nanos start = std::max(step->time, timeline.start);
    const Nanos end = std::max(start, is_open ? timeline.target_end() : step->end);
    timeline.spans.push_back(
        {.start = start,
         .end = end,
         .thread = no_thread,
         .kind = step->kind,
         .record = &timeline.made_up_records.emplace_back(trace::Span{.file = step->name}),
         .outcome = {.end = end, .bytes_read = step->bytes},
         .unfinished = is_open,
         .owner = step->name});
    timeline.program_start = std::max(timeline.program_start, end);
  }
}

}  // namespace jitprobe::analysis
