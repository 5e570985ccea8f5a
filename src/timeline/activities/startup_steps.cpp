#include "timeline/activities/startup_steps.h"

#include <functional>

#include "trace/thresholds.h"

namespace jitprobe::analysis {
namespace {

using namespace std::chrono_literals;

void add_long_steps(const Segments& path, std::vector<Interval>& steps) {
  using enum ActivityKind;
  Interval burst{};
  Nanos busy{};
  for (const Segment& segment : path) {
    const ActivityKind kind = segment.kind;
    if (kind != import && kind != bytecode && kind != framework_compile && kind != autotune)
      continue;
    if (segment.start - burst.end > threshold::startup_step) busy = {};
    busy += segment.duration();
    burst = {segment.start, segment.end};
    if (busy >= threshold::startup_step) steps.push_back(burst);
  }
}

// A program that builds a graph for each step has launched some by then.
Nanos start_of_graph_loop(const Timeline& timeline) {
  std::vector<Nanos> launches;
  for (const Span& span : timeline.spans) {
    if (span.record->call == "cuGraphLaunch") launches.push_back(span.start);
  }
  std::ranges::sort(launches);
  return launches.size() < threshold::calls_of_a_loop ? Nanos::max()
                                                      : launches[threshold::calls_of_a_loop - 1];
}

void add_driver_steps(const Timeline& timeline, const Segments& path,
                      std::vector<Interval>& steps) {
  const Nanos graph_loop = start_of_graph_loop(timeline);
  // For each line, the last of its calls that counted; null once it has come round again.
  std::map<std::pair<trace::CallKind, std::string>, const trace::DriverCalls*> lines;
  Nanos last_repeat{};
  for (const Segment& segment : path) {
    const trace::DriverCalls* calls = segment.calls;
    if (calls == nullptr) continue;
    if (calls->kind == trace::CallKind::capture && segment.start < graph_loop)
      steps.push_back({segment.start, segment.end});
    if ((calls->kind != trace::CallKind::pin && calls->kind != trace::CallKind::upload) ||
        calls->bytes < threshold::startup_copy_bytes)
      continue;
    const auto [line, is_first] =
        lines.try_emplace({calls->kind, timeline.sampling.stacks.place_of(segment.where)}, calls);
    // In a quick loop, a sample may put the call at any of its lines.
    const bool is_new = is_first && segment.start - last_repeat > 1s;
    if (line->second != nullptr && (line->second != calls || is_first))
      line->second = calls->follows_launch && !is_new ? nullptr : calls;
    if (line->second == nullptr) last_repeat = segment.end;
    if (line->second != nullptr) steps.push_back({segment.start, segment.end});
  }
}

}  // namespace

std::vector<Interval> find_startup_steps(const Timeline& timeline) {
  if (!timeline.is_sampled()) return {};
  // What a wrapper script runs after the CUDA program is not that program's start.
  Segments path = timeline.path;
  if (std::ranges::any_of(timeline.processes, &Process::uses_cuda))
    std::erase_if(path, std::not_fn(&Segment::is_for_cuda));
  std::vector<Interval> steps;
  add_long_steps(path, steps);
  add_driver_steps(timeline, path, steps);
  return steps;
}

bool is_steady_loop(const Timeline& timeline, Interval interval) {
  const Nanos length = interval.end - interval.start;
  if (length < threshold::steady_loop) return false;
  // A loop comes back for results, or sends the next batch after a launch.
  const Nanos part = length / static_cast<long>(threshold::calls_of_a_loop);
  std::set<int64_t> busy_parts;
  for (const trace::DriverCalls* calls : timeline.sampling.calls) {
    if (calls->kind != trace::CallKind::sync && !calls->follows_launch) continue;
    const Nanos end = std::min(calls->time + calls->busy, interval.end - 1ns);
    for (Nanos time = std::max(calls->time, interval.start); time <= end; time += part)
      busy_parts.insert((time - interval.start) / part);
  }
  return busy_parts.size() >= threshold::calls_of_a_loop / 4 * 3;
}

Nanos preparation_within(const Timeline& timeline, Interval interval) {
  using enum ActivityKind;
  const auto is_within = [interval](const trace::DriverCalls* calls) {
    return calls->time > interval.start + 1s && calls->time < interval.end - 1s &&
           calls->kind != trace::CallKind::alloc;
  };
  // Only the loader source would have seen a loop's calls.
  if (timeline.sampling.calls.empty() ||
      std::ranges::count_if(timeline.sampling.calls, is_within) >= long{threshold::calls_of_a_loop})
    return {};
  Nanos time{};
  for (const Segment& segment : clipped(timeline.path, interval.start, interval.end)) {
    const ActivityKind kind = segment.kind;
    const bool waits_for_start =
        segment.waits_for != Segment::WaitsFor::helper &&
        (kind == lock_wait || segment.waits_for == Segment::WaitsFor::peer) && kind != gpu_wait;
    if (kind == compute || kind == file_read || kind == file_write || kind == gc ||
        kind == cpu_wait || waits_for_start)
      time += segment.duration();
  }
  return time;
}

}  // namespace jitprobe::analysis
