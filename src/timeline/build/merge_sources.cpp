#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "timeline/build/steps.h"

namespace jitprobe::analysis {
namespace {

// The loader source's compiles and uses of the cache, by process and end.
using LoadersJit = std::multimap<std::pair<size_t, Nanos>, const Work*>;

// The thread on which the loader source saw what CUPTI's record is about; 0 if it saw nothing.
int thread_of_same_work(const LoadersJit& seen, const Work& record) {
  constexpr int most_threads = 64;
  int thread = 0;
  Nanos least_mismatch = Nanos::max();
  auto at = seen.lower_bound({record.process, record.start});
  for (int tried = 0; tried < most_threads && at != seen.end(); ++tried, ++at) {
    const Work& other = *at->second;
    const Nanos mismatch =
        std::chrono::abs(other.start - record.start) + std::chrono::abs(other.end - record.end);
    if (other.process != record.process || other.start > record.end || mismatch >= least_mismatch)
      continue;
    least_mismatch = mismatch;
    thread = other.thread;
  }
  return thread;
}

// A JIT record names its call by correlation; after an old runtime's load that is the thread's
// previous call, which may not be in the trace. CUPTI's overhead has only a time, and is charged
// where a context was being made; elsewhere it may have been on a thread that nobody waited for.
void find_threads(std::vector<Work>& works) {
  std::map<std::pair<size_t, uint64_t>, int> thread_of_call;
  std::multimap<size_t, const Work*> contexts;
  LoadersJit loaders_jit;
  for (const Work& work : works) {
    if (work.thread == 0) continue;
    if (work.span->correlation != 0)
      thread_of_call[{work.process, work.span->correlation}] = work.thread;
    if (work.activity == Activity::context) contexts.emplace(work.process, &work);
    if (is_cache_work(work.activity) || work.activity == Activity::compiler_call)
      loaders_jit.emplace(std::pair(work.process, work.end), &work);
  }

  int made_up_thread = 0;
  for (Work& work : works) {
    if (work.thread != 0) continue;
    if (is_jit_work(work.activity)) {
      const std::pair call(work.process, work.span->correlation);
      if (const auto known = thread_of_call.find(call); known != thread_of_call.end())
        work.thread = known->second;
      if (work.thread == 0) work.thread = thread_of_same_work(loaders_jit, work);
      if (work.thread == 0) work.thread = thread_of_call[call] = --made_up_thread;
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
std::optional<size_t> first_view_of(const Work& work, const std::vector<Work>& works) {
  if (!is_driver_call(work.activity) || work.span->source != trace::Source::cupti)
    return std::nullopt;
  auto outer = work.parent;
  while (outer && !is_driver_call(works[*outer].activity)) outer = works[*outer].parent;
  return outer && works[*outer].span->source == trace::Source::loader &&
                 works[*outer].activity == work.activity
             ? outer
             : std::nullopt;
}

void let_cupti_decide_results(std::vector<Work>& works) {
  for (const Work& work : works) {
    const auto index = first_view_of(work, works);
    if (!index) continue;
    Work& first_view = works[*index];
    if (!work.unfinished && !first_view.unfinished && first_view.span->call == work.span->call &&
        first_view.outcome.result != work.outcome.result && work.span->correlation != 0)
      first_view.overruled_result = std::exchange(first_view.outcome.result, work.outcome.result);
  }
}

Load::Jit jit_seen_by(trace::Source source, const Timeline& timeline, const Load& load) {
  Load::Jit jit = Load::Jit::none;
  for (const size_t index : load.jit_work) {
    const Work& work = timeline.works[index];
    if (work.span->source != source) continue;
    if (work.activity == Activity::jit_compile || work.activity == Activity::cache_store)
      return Load::Jit::compiled;
    if (work.activity == Activity::cache_load) jit = Load::Jit::cached;
  }
  return jit;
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

void let_cupti_decide(Timeline& timeline, Load& load) {
  const Process& process = timeline.processes[load.process];
  // CUPTI records a refused compile, which never reaches the compiler.
  if (!process.loader.saw_calls || !process.cupti.saw_calls || load.failure ||
      load.verdict > image::Verdict::jit)
    return;
  const Load::Jit loaders = jit_seen_by(trace::Source::loader, timeline, load);
  const Load::Jit cuptis = jit_seen_by(trace::Source::cupti, timeline, load);
  // Its silence means nothing where a sudden end may have lost its records.
  const bool may_be_lost = std::ranges::any_of(load.jit_work, [&](size_t index) {
    return timeline.works[index].end > process.cupti.flushed_until;
  });
  if (loaders == cuptis || (cuptis == Load::Jit::none && may_be_lost)) return;
  load.overruled_jit = loaders;
  std::erase_if(load.jit_work, [&timeline](size_t index) {
    Work& work = timeline.works[index];
    if (work.span->source == trace::Source::cupti || work.activity == Activity::cache_wait)
      return false;
    // Its time stays with what it happened in.
    const bool is_in_record = work.parent && is_jit_work(timeline.works[*work.parent].activity);
    work.activity = is_in_record ? timeline.works[*work.parent].activity : Activity::compiler_call;
    return !is_in_record;
  });
}

void merge_sources(Timeline& timeline) {
  if (std::ranges::any_of(timeline.processes,
                          [](const Process& process) { return process.cupti.present; })) {
    find_threads(timeline.works);
    nest_works(timeline.works);
    let_cupti_decide_results(timeline.works);
  }
  std::vector<Work> merged;
  merged.reserve(timeline.works.size() * 2);
  for (const Work& work : timeline.works) {
    if (!first_view_of(work, timeline.works)) merged.push_back(work);
    if (work.outcome.overhead > Nanos{}) merged.push_back(recording_overhead_of(work));
  }
  timeline.works = std::move(merged);
}

}  // namespace jitprobe::analysis
