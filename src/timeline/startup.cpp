#include "timeline/startup.h"

#include <algorithm>
#include <set>

#include "cuda/driver/errors.h"
#include "timeline/activities/startup_steps.h"
#include "trace/thresholds.h"

namespace jitprobe::analysis {
namespace {

using namespace std::chrono_literals;

bool ran_kernel(const Span& span) {
  return span.kind == SpanKind::launch && span.outcome.result == 0 && !span.unfinished;
}

// Libraries repeat cuInit and look-ups long after start-up, at no cost.
bool is_startup_event(const Span& span) {
  if (span.kind == SpanKind::probe || span.kind == SpanKind::driver_search) return false;
  // Some programs build a graph for each step. Any JIT within it is an event by itself.
  if (span.kind == SpanKind::graph_setup) return driver_error::is_load_error(span.outcome.result);
  return !is_driver_call(span.kind) || span.kind == SpanKind::module_load ||
         span.outcome.result != 0 || span.duration() >= 1ms;
}

std::vector<const Span*> startup_events(const Timeline& timeline) {
  // What a wrapper script runs after the CUDA program is not that program's start.
  const bool any_cuda = std::ranges::any_of(timeline.processes, &Process::uses_cuda);
  std::vector<const Span*> events;
  std::vector<const Span*> first_kernels(timeline.processes.size());
  for (const Span& span : timeline.spans) {
    const Process& process = timeline.processes[span.process];
    if ((any_cuda && !process.uses_cuda()) ||
        (span.outcome.result == 0 && !span.unfinished && is_background_helper(timeline, process)))
      continue;
    if (is_startup_event(span)) events.push_back(&span);
    const Span*& first = first_kernels[span.process];
    if (ran_kernel(span) && (first == nullptr || span.start < first->start)) first = &span;
  }
  std::ranges::copy_if(first_kernels, std::back_inserter(events),
                       [](const Span* span) { return span != nullptr; });
  // A child compiler is part of start-up if the program uses CUDA after it began.
  const auto last = std::ranges::max_element(events, {}, &Span::start);
  const Nanos last_start = last == events.end() ? Nanos{} : (*last)->start;
  for (const Span& span : timeline.spans) {
    if (span.kind == SpanKind::compiler_process && (span.start < last_start || span.unfinished))
      events.push_back(&span);
  }
  std::ranges::sort(events, {}, &Span::start);
  return events;
}

// Each has its span, unless it is a step on the critical path.
using Events = std::vector<std::pair<Interval, const Span*>>;

// Whether what follows a loop is too little to make that loop a part of the start.
bool is_aftermath(std::span<const Events::value_type> events, Nanos loop) {
  std::vector<Interval> intervals;
  bool loads_code = false;
  for (const auto& [interval, span] : events) {
    if (span != nullptr && span->unfinished) return false;
    intervals.push_back(interval);
    loads_code |= span == nullptr || span->kind != SpanKind::context;
  }
  return IntervalSet(std::move(intervals)).within({Nanos{}, Nanos::max()}) <
         threshold::start_after_loop(loop, loads_code);
}

bool ended_abruptly(const Timeline& timeline) {
  // A launch from an IDE has no exit record, and is known to be over only by its closing one.
  const trace::Exit* exit = timeline.target_exit;
  return (exit == nullptr ? timeline.close == nullptr : exit->signal != 0) ||
         find_mark(timeline, trace::Cause::timeout) != nullptr ||
         find_mark(timeline, trace::Cause::signal) != nullptr;
}

}  // namespace

bool is_background_helper(const Timeline& timeline, const Process& process) {
  for (auto above = process.parent; above && !process.has_context;
       above = timeline.processes[*above].parent) {
    if (timeline.processes[*above].has_context) return true;
  }
  return false;
}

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
  Events events;
  for (const Span* span : startup_events(timeline))
    events.push_back({{span->start, span->end}, span});
  for (const Interval step : find_startup_steps(timeline)) events.emplace_back(step, nullptr);
  std::ranges::stable_sort(events, {}, [](const auto& event) { return event.first.start; });
  StartupEnd end{timeline.start};
  for (auto next = events.begin(); next != events.end(); ++next) {
    const auto& [event, span] = *next;
    const Nanos gap = event.start - end.time;
    if (end.kernel_has_run && gap > threshold::quiet_period &&
        gap - preparation_within(timeline, {end.time, event.start}) > threshold::quiet_period)
      break;
    if (end.kernel_has_run && is_steady_loop(timeline, {end.time, event.start}) &&
        is_aftermath({next, events.end()}, gap))
      break;
    end.time = std::max(end.time, event.end);
    if (span == nullptr) continue;
    end.kernel_has_run |= ran_kernel(*span);
    if (span->unfinished) end.reason = Reason::cut_short;
  }
  end.last_event = end.time;
  // With no call seen, nothing tells where the start ended.
  const auto has_clues = [](const Process& process) { return process.clues.has_value(); };
  const bool is_unseen = std::ranges::any_of(timeline.processes, has_clues) ||
                         (events.empty() && timeline.trace->header.is_from_windows());
  if (is_unseen && !end.kernel_has_run && timeline.target_exit != nullptr)
    end.time = std::max(end.time, timeline.target_exit->time);
  if (!end.kernel_has_run && ended_abruptly(timeline)) {
    const trace::Mark* timeout = find_mark(timeline, trace::Cause::timeout);
    end.time = std::max(end.time, timeout == nullptr ? timeline.target_end() : timeout->time);
    end.reason = Reason::cut_short;
  }
  return end;
}

std::vector<Nanos> find_ready_times(const Timeline& timeline, Nanos startup_end) {
  std::vector<Nanos> times(timeline.processes.size(), timeline.start);
  for (const Span* event : startup_events(timeline)) {
    if (event->start < startup_end)
      times[event->process] = std::max(times[event->process], std::min(event->end, startup_end));
  }
  return times;
}

std::vector<size_t> spans_running_at(const Timeline& timeline, Nanos time) {
  std::set<size_t> running;
  for (size_t index = 0; index < timeline.spans.size(); ++index) {
    const Span& span = timeline.spans[index];
    if (span.start > time || (!span.unfinished && span.end <= time)) continue;
    if (span.parent) running.erase(*span.parent);
    running.insert(index);
  }
  return {running.begin(), running.end()};
}

}  // namespace jitprobe::analysis
