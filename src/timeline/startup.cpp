#include "timeline/startup.h"

#include <algorithm>
#include <set>

#include "cuda/driver/errors.h"
#include "trace/thresholds.h"

namespace jitprobe::analysis {
namespace {

using namespace std::chrono_literals;

bool ran_kernel(const Work& work) {
  return work.activity == Activity::launch && work.outcome.result == 0 && !work.unfinished;
}

// Libraries repeat cuInit and look-ups long after start-up, at no cost.
bool is_startup_event(const Work& work) {
  if (work.activity == Activity::probe || work.activity == Activity::driver_search) return false;
  // Some programs build a graph for each step. Any JIT within it is an event by itself.
  if (work.activity == Activity::graph_setup)
    return driver_error::is_load_error(work.outcome.result);
  return !is_driver_call(work.activity) || work.activity == Activity::module_load ||
         work.outcome.result != 0 || work.duration() >= 1ms;
}

std::vector<const Work*> startup_events(const Timeline& timeline) {
  // What a wrapper script runs after the CUDA program is not that program's start.
  const bool any_cuda = std::ranges::any_of(timeline.processes, &Process::uses_cuda);
  std::vector<const Work*> events;
  std::vector<const Work*> first_kernels(timeline.processes.size());
  for (const Work& work : timeline.works) {
    if (any_cuda && !timeline.processes[work.process].uses_cuda()) continue;
    if (is_startup_event(work)) events.push_back(&work);
    const Work*& first = first_kernels[work.process];
    if (ran_kernel(work) && (first == nullptr || work.start < first->start)) first = &work;
  }
  std::ranges::copy_if(first_kernels, std::back_inserter(events),
                       [](const Work* work) { return work != nullptr; });
  // A compiler keeps start-up open if the program goes on to use CUDA.
  const auto last = std::ranges::max_element(events, {}, &Work::start);
  const Nanos last_start = last == events.end() ? Nanos{} : (*last)->start;
  for (const Work& work : timeline.works) {
    if (work.activity == Activity::compiler_process && (work.start < last_start || work.unfinished))
      events.push_back(&work);
  }
  std::ranges::sort(events, {}, &Work::start);
  return events;
}

bool ended_abruptly(const Timeline& timeline) {
  // A launch from an IDE has no exit record, and is known to be over only by its closing one.
  const trace::Exit* exit = timeline.target_exit;
  return (exit == nullptr ? timeline.close == nullptr : exit->signal != 0) ||
         find_mark(timeline, trace::Cause::timeout) != nullptr ||
         find_mark(timeline, trace::Cause::signal) != nullptr;
}

}  // namespace

const trace::Mark* find_mark(const Timeline& timeline, trace::Cause cause) {
  for (const trace::Mark* mark : timeline.marks) {
    if (mark->cause == cause) return mark;
  }
  return nullptr;
}

StartupEnd find_startup_end(const Timeline& timeline) {
  using Reason = StartupEnd::Reason;
  if (const trace::Mark* mark = find_mark(timeline, trace::Cause::until)) {
    return {std::max(mark->time, timeline.start), Reason::until};
  }
  StartupEnd end{timeline.start};
  for (const Work* event : startup_events(timeline)) {
    if (end.kernel_has_run && event->start - end.time > threshold::quiet_period) break;
    end.kernel_has_run |= ran_kernel(*event);
    end.time = std::max(end.time, event->end);
    if (event->unfinished) end.reason = Reason::cut_short;
  }
  end.last_event = end.time;
  if (!end.kernel_has_run && ended_abruptly(timeline)) {
    const trace::Mark* timeout = find_mark(timeline, trace::Cause::timeout);
    end.time = std::max(end.time, timeout == nullptr ? timeline.target_end() : timeout->time);
    end.reason = Reason::cut_short;
  }
  return end;
}

std::vector<Nanos> find_ready_times(const Timeline& timeline, Nanos startup_end) {
  std::vector<Nanos> times(timeline.processes.size(), timeline.start);
  for (const Work* event : startup_events(timeline)) {
    if (event->start < startup_end)
      times[event->process] = std::max(times[event->process], std::min(event->end, startup_end));
  }
  return times;
}

std::vector<size_t> works_running_at(const Timeline& timeline, Nanos time) {
  std::set<size_t> running;
  for (size_t index = 0; index < timeline.works.size(); ++index) {
    const Work& work = timeline.works[index];
    if (work.start > time || (!work.unfinished && work.end <= time)) continue;
    if (work.parent) running.erase(*work.parent);
    running.insert(index);
  }
  return {running.begin(), running.end()};
}

}  // namespace jitprobe::analysis
