#include "render/chart.h"

#include <algorithm>
#include <map>

#include "cuda/driver/errors.h"
#include "findings/outcome.h"
#include "render/start_lanes.h"
#include "support/symbol_names.h"
#include "support/text.h"
#include "support/views.h"
#include "timeline/span_summary.h"
#include "timeline/timeline.h"

namespace jitprobe::render {
namespace {

using namespace analysis;

enum class LaneKind : uint8_t { imports, process_ranges, thread, compilers };

// Within a thread, its ranges stand above its spans.
struct LaneKey {
  size_t process;
  LaneKind kind;
  int thread = 0;
  bool is_work = false;
  auto operator<=>(const LaneKey&) const = default;
};

class Events {
 public:
  // A process that execs the same program again, as the probe may make it, stays one.
  explicit Events(const Timeline& timeline) {
    std::map<std::pair<int, Text>, size_t> last;
    shown_as_.resize(timeline.processes.size());
    for (size_t index = shown_as_.size(); index-- > 0;) {
      const Process& process = timeline.processes[index];
      shown_as_[index] = last.try_emplace({process.pid, process.executable}, index).first->second;
    }
  }

  std::vector<ChartEvent>& operator[](LaneKey key) {
    key.process = shown_as_[key.process];
    return lanes_[key];
  }
  auto& lanes() { return lanes_; }

 private:
  std::vector<size_t> shown_as_;
  std::map<LaneKey, std::vector<ChartEvent>> lanes_;
};

std::string name_of(const LaneKey& key, int pid) {
  if (key.kind == LaneKind::imports) return "Python imports";
  if (key.kind == LaneKind::process_ranges) return "NVTX";
  if (key.kind == LaneKind::compilers) return "compilers";
  if (key.thread < 0 || key.thread >= inferred_thread) return "no known thread";
  return (key.thread == pid ? "main thread" : format("thread {}", key.thread)) +
         (key.is_work ? "" : ", NVTX");
}

std::string detail_of(const Span& span, const SpanSummary& summary) {
  std::vector<std::string> parts{summary.owner, std::string(span.record->call),
                                 readable_symbol(span.record->name)};
  if (!summary.api.empty() && summary.api != span.record->call)
    parts.push_back("during " + summary.api);
  if (span.outcome.result != 0) parts.push_back(driver_error::describe(span.outcome.result));
  if (span.unfinished) parts.emplace_back("did not end");
  std::erase(parts, "");
  return join(parts, "; ");
}

void add_spans(const Timeline& timeline, Events& events) {
  constexpr Nanos shortest_own_work = std::chrono::microseconds(100);
  for (const Span& span : timeline.spans) {
    if (span.kind == SpanKind::driver_search ||
        (span.kind == SpanKind::probe && span.duration() < shortest_own_work))
      continue;
    const SpanSummary summary = summarise_span(timeline, span);
    const LaneKey key = span.kind == SpanKind::compiler_process
                            ? LaneKey{client_of(timeline, span.process), LaneKind::compilers}
                            : LaneKey{span.process, LaneKind::thread, span.thread, true};
    events[key].push_back({summary.at, span.duration(), 0, names_of(summary.category).id,
                           summary.description, detail_of(span, summary)});
  }
}

void add_ranges(const Timeline& timeline, Events& events) {
  for (const Range& range : timeline.ranges) {
    const trace::Range& record = *range.record;
    events[{range.process, record.thread == 0 ? LaneKind::process_ranges : LaneKind::thread,
            record.thread}]
        .push_back({range.start - timeline.start, range.end - range.start, 0, "nvtx",
                    std::string(record.name), std::string(record.domain)});
  }
}

void add_imports(const Timeline& timeline, Events& events) {
  std::map<int, size_t> process_of_pid;
  for (size_t index = 0; index < timeline.processes.size(); ++index)
    process_of_pid[timeline.processes[index].pid] = index;
  for (const auto* record : timeline.trace->all<trace::Import>()) {
    const auto process = process_of_pid.find(record->pid);
    if (process == process_of_pid.end() || record->time < timeline.start ||
        record->end < record->time)
      continue;
    std::vector<ChartEvent>& lane = events[{process->second, LaneKind::imports}];
    const ChartEvent event{
        record->time - timeline.start, record->end - record->time, 0, "import",
        format("import {}", record->package.empty() ? "(standard library)" : record->package)};
    if (!lane.empty() && lane.back().name == event.name &&
        lane.back().at + lane.back().time == event.at) {
      lane.back().time += event.time;
    } else {
      lane.push_back(event);
    }
  }
}

std::string_view describe_ending(const Start& start) {
  switch (start.outcome) {
    case StartOutcome::ready:
      return "start-up ends";
    case StartOutcome::still_starting:
      return "stopped while still starting";
    case StartOutcome::failed:
      return "the start failed";
    case StartOutcome::unknown:
      return "not known to be ready";
  }
  return {};
}

std::string_view why_no_stacks(const Timeline& timeline) {
  const trace::Header& header = timeline.trace->header;
  if (timeline.is_sampled()) return "none of its samples has a stack";
  if (header.is_from_windows()) return "jitprobe takes no samples on Windows";
  if (header.external) return "no samples are taken of a launch through jitprobe env";
  if (std::ranges::count(header.options, "--no-samples") != 0)
    return "it was recorded with --no-samples";
  return "its trace has no samples. It was over before the first, or an old jitprobe recorded it";
}

// Sets the depths. An event that would cut across another goes to a further lane.
std::vector<std::vector<ChartEvent>> nest(std::vector<ChartEvent> events, bool may_nest) {
  std::ranges::stable_sort(
      events, {}, [](const ChartEvent& event) { return std::pair(event.at, -event.time); });
  std::vector<std::vector<ChartEvent>> lanes;
  std::vector<std::vector<Nanos>> open_ends;
  for (ChartEvent& event : events) {
    const auto has_room = [&](std::vector<Nanos>& ends) {
      while (!ends.empty() && ends.back() <= event.at) ends.pop_back();
      return ends.empty() || (may_nest && event.at + event.time <= ends.back());
    };
    const auto lane =
        static_cast<size_t>(std::ranges::find_if(open_ends, has_room) - open_ends.begin());
    lanes.resize(std::max(lanes.size(), lane + 1));
    open_ends.resize(lanes.size());
    event.depth = open_ends[lane].size();
    open_ends[lane].push_back(event.at + event.time);
    lanes[lane].push_back(std::move(event));
  }
  return lanes;
}

}  // namespace

Chart chart_of(const trace::Trace& trace, std::string_view name) {
  const Timeline timeline = build_timeline(trace);
  Events events(timeline);
  add_spans(timeline, events);
  add_ranges(timeline, events);
  if (!timeline.is_sampled()) add_imports(timeline, events);
  const Start start = judge_start(timeline);
  Chart chart{start.end.time - timeline.start, describe_ending(start),
              start.outcome != StartOutcome::ready};
  if (events.lanes().empty() && !timeline.is_sampled()) return chart;
  chart.lanes.push_back(overview_lane(timeline));
  chart.flame = flame_lane(timeline, start.end.time);
  if (chart.flame.events.empty()) chart.why_no_flame = why_no_stacks(timeline);
  chart.lanes.front().process = chart.flame.process = name.empty() ? "The start" : name;
  for (auto& [key, list] : events.lanes()) {
    const Process& process = timeline.processes[key.process];
    const Text rank = process.setting == nullptr ? "" : process.setting->rank;
    const std::string label =
        format("{}{}{} (pid {}{}{})", name, name.empty() ? "" : ": ", base_name(process.executable),
               process.local_pid, rank.empty() ? "" : ", rank ", rank);
    for (auto& lane : nest(std::move(list), key.kind != LaneKind::compilers))
      chart.lanes.push_back({label, name_of(key, process.local_pid), std::move(lane)});
  }
  return chart;
}

}  // namespace jitprobe::render
