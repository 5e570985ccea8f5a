#include "timeline/timeline.h"

#include <algorithm>
#include <tuple>

#include "support/views.h"
#include "timeline/build/steps.h"

namespace jitprobe::analysis {
namespace {

bool is_probe(Text path) {
  return base_name(path) == JITPROBE_CUPTI_PROBE || base_name(path) == JITPROBE_NVTX_PROBE;
}

// Loading the probe, and whatever the probe loads, is jitprobe's cost and not the target's.
void claim_own_work(std::vector<Work>& works) {
  for (Work& work : works) {
    if (work.activity == Activity::debugger_stop) continue;
    if ((work.parent && works[*work.parent].activity == Activity::probe) ||
        (is_library_work(work.activity) && is_probe(work.span->file))) {
      work.activity = Activity::probe;
    }
  }
}

void cut_slices(Timeline& timeline) {
  std::vector<Work>& works = timeline.works;
  std::vector<Nanos> covered_to(works.size());
  const auto add_slice = [&](size_t index, Nanos end) {
    if (end <= covered_to[index]) return;
    timeline.slices.push_back({covered_to[index], end, index});
    works[index].self += end - covered_to[index];
  };
  for (size_t index = 0; index < works.size(); ++index) {
    covered_to[index] = works[index].start;
    if (const auto parent = works[index].parent) {
      add_slice(*parent, works[index].start);
      covered_to[*parent] = std::max(covered_to[*parent], works[index].end);
    }
  }
  for (size_t index = 0; index < works.size(); ++index) add_slice(index, works[index].end);
}

}  // namespace

void nest_works(std::vector<Work>& works) {
  const auto order = [](const Work& work) {
    return std::tuple(work.process, work.thread, work.start, -work.end,
                      work.activity == Activity::probe);
  };
  std::ranges::stable_sort(works, {}, order);
  std::vector<size_t> open;
  for (size_t index = 0; index < works.size(); ++index) {
    Work& work = works[index];
    const auto encloses = [&work](const Work& outer) {
      return outer.process == work.process && outer.thread == work.thread &&
             (work.start < outer.end || work.end <= outer.end);
    };
    while (!open.empty() && !encloses(works[open.back()])) open.pop_back();
    work.parent = open.empty() ? std::nullopt : std::optional(open.back());
    if (work.parent) work.end = std::min(work.end, works[*work.parent].end);
    open.push_back(index);
  }
}

Text debugger_of(const Timeline& timeline) {
  for (const Process& process : timeline.processes) {
    if (!process.debugger.empty()) return process.debugger;
  }
  return timeline.trace->header.debugger;
}

Timeline build_timeline(const trace::Trace& trace, Nanos present) {
  Timeline timeline{
      .trace = &trace, .start = trace.header.time, .end = std::max(present, trace.header.time)};
  pair_records(timeline);
  fold_compiler_processes(timeline);
  merge_sources(timeline);
  find_debugger_work(timeline);
  nest_works(timeline.works);
  add_hidden_loads(timeline);
  claim_own_work(timeline.works);
  trace_loads(timeline);
  cut_slices(timeline);
  return timeline;
}

}  // namespace jitprobe::analysis
