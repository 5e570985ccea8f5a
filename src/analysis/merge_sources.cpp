#include <algorithm>
#include <map>
#include <tuple>

#include "analysis/timeline_steps.h"

namespace jitprobe::analysis {
namespace {

// A JIT record names its call by correlation. CUPTI's overhead has only a time, and is charged
// where a context was being made; elsewhere it may have been on a thread that nobody waited for.
void find_threads(std::vector<Work>& works) {
  std::map<std::pair<size_t, uint64_t>, int> thread_of_call;
  std::multimap<size_t, const Work*> contexts;
  for (const Work& work : works) {
    if (work.thread == 0) continue;
    if (work.span->correlation != 0)
      thread_of_call[{work.process, work.span->correlation}] = work.thread;
    if (work.activity == Activity::context) contexts.emplace(work.process, &work);
  }

  int made_up_thread = 0;
  for (Work& work : works) {
    if (work.thread != 0) continue;
    if (is_jit_work(work.activity)) {
      const auto call = thread_of_call.find({work.process, work.span->correlation});
      work.thread = call != thread_of_call.end() ? call->second : --made_up_thread;
      continue;
    }
    for (auto [at, end] = contexts.equal_range(work.process); at != end && work.thread == 0; ++at) {
      if (at->second->start <= work.start && work.end <= at->second->end)
        work.thread = at->second->thread;
    }
  }
  std::erase_if(works, [](const Work& work) { return work.thread == 0; });
}

// The loader source wraps a call from outside, so CUPTI's view of it is nested in that one.
bool is_second_view(const Work& work, const std::vector<Work>& works) {
  if (!is_driver_call(work.activity) || work.span->source != trace::Source::cupti) return false;
  auto outer = work.parent;
  while (outer && !is_driver_call(works[*outer].activity)) outer = works[*outer].parent;
  return outer && works[*outer].span->source == trace::Source::loader &&
         works[*outer].activity == work.activity;
}

Work recording_overhead_of(const Work& work) {
  return {.start = work.start,
          .end = std::min(work.end, work.start + work.outcome.overhead),
          .process = work.process,
          .thread = work.thread,
          .activity = Activity::probe,
          .span = work.span};
}

}  // namespace

void merge_sources(Timeline& timeline) {
  if (std::ranges::any_of(timeline.processes,
                          [](const Process& process) { return process.cupti.present; })) {
    find_threads(timeline.works);
    nest_works(timeline.works);
  }
  std::vector<Work> merged;
  merged.reserve(timeline.works.size() * 2);
  for (const Work& work : timeline.works) {
    if (!is_second_view(work, timeline.works)) merged.push_back(work);
    if (work.outcome.overhead > Nanos{}) merged.push_back(recording_overhead_of(work));
  }
  timeline.works = std::move(merged);
}

}  // namespace jitprobe::analysis
