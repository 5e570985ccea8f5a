#include "timeline/activities/totals.h"

#include <set>

#include "support/python_package.h"
#include "support/text.h"
#include "timeline/activities/thread_segments.h"

namespace jitprobe::analysis {
namespace {

using namespace std::chrono_literals;
using trace::ThreadState;

constexpr Text no_samples = "no samples were taken";

std::string executable_of(const Timeline& timeline, int pid) {
  const auto process = timeline.sampling.processes.find(pid);
  return process == timeline.sampling.processes.end() ? ""
                                                      : std::string(process->second->executable);
}

// The function of a library that the user's line was in. Empty if it was in none.
std::string library_function_of(const Timeline& timeline, const Segment& segment) {
  const CallStacks& stacks = timeline.sampling.stacks;
  const Frame& frame = stacks[segment.frame];
  if (frame.role == Frame::Role::compute) return stacks.function_of(frame.role_frame);
  if (frame.python != 0 && frame.python != frame.own) return stacks.function_of(frame.python);
  // A program of the system, such as sleep or tar, says more by its name.
  if (frame.own == 0 && frame.python == 0) return executable_of(timeline, segment.pid);
  return segment.frame == frame.own ? "" : stacks.function_of(segment.frame);
}

std::string describe_unknown(const Segment& segment) {
  if (segment.sample == nullptr)
    return std::string(segment.object.empty() ? no_samples : segment.object);
  if (segment.has_state(ThreadState::child)) return "a child process that was not sampled";
  if (segment.has_state(ThreadState::stopped)) return "stopped by a signal or a debugger";
  if (segment.sample->call.empty()) return "a wait that Linux does not show";
  return format("{}{}{}", segment.sample->call, segment.object.empty() ? "" : " on ",
                segment.object);
}

class ActivitySum {
 public:
  void add(const ActivityTotal& part) {
    auto [entry, is_new] =
        totals_.try_emplace({part.kind, part.where, part.inside, part.stage, part.awaited}, part);
    if (is_new) return;
    entry->second.time += part.time;
    entry->second.calls += part.calls;
    entry->second.bytes += part.bytes;
  }

  Activities largest_first() const {
    Activities list;
    for (const auto& [key, total] : totals_) {
      if (total.time > Nanos{}) list.push_back(total);
    }
    std::ranges::stable_sort(list, std::greater{}, &ActivityTotal::time);
    return list;
  }

 private:
  std::map<std::tuple<ActivityKind, std::string, std::string, Stage, std::string>, ActivityTotal>
      totals_;
};

// Those that are too small to matter first lose what they were inside, and then where they were.
Activities without_small_ones(Activities list, Nanos total) {
  for (std::string ActivityTotal::*detail : {&ActivityTotal::inside, &ActivityTotal::where}) {
    ActivitySum sum;
    for (ActivityTotal& each : list) {
      // The report's `packages` are made from the imports, and each framework has its own row.
      const bool is_kept = each.kind == ActivityKind::unknown ||
                           ((each.kind == ActivityKind::import || each.stage != Stage::none ||
                             each.kind == ActivityKind::framework_compile) &&
                            detail == &ActivityTotal::inside);
      if (each.time < total / 200 && !is_kept) {
        (each.*detail).clear();
        each.awaited.clear();
      }
      sum.add(each);
    }
    list = sum.largest_first();
  }
  return list;
}

ActivityTotal total_of(const Timeline& timeline, const Segment& segment) {
  ActivityTotal total{segment.kind, segment.duration(),
                      timeline.sampling.stacks.place_of(segment.where),
                      describe_inside(timeline, segment)};
  total.stage = segment.stage;
  total.awaited = describe_awaited(timeline, segment);
  if (segment.calls != nullptr && !timeline.is_sampled()) total.where = segment.calls->caller;
  if (segment.kind == ActivityKind::file_read)
    total.bytes = static_cast<uint64_t>(segment.bytes_read_a_second * to_seconds(total.time));
  return total;
}

}  // namespace

std::string describe_inside(const Timeline& timeline, const Segment& segment) {
  using enum ActivityKind;
  const Frame& frame = timeline.sampling.stacks[segment.frame];
  const Text owner = segment.span ? timeline.spans[*segment.span].owner : "";
  switch (segment.kind) {
    case import:
    case bytecode:
      if (!python_package_of(owner).empty()) return std::string(python_package_of(owner));
      return std::string(segment.sample == nullptr ? segment.object : frame.importing);
    case framework_compile:
    case autotune:
      return std::string(segment.framework == nullptr ? "" : segment.framework->name);
    case pin_memory:
    case gpu_alloc:
    case copy:
    case gpu_wait:
      return std::string(segment.calls == nullptr ? "" : segment.calls->call);
    case graph_capture:
    case gc:
    case cpu_wait:
      return "";
    case unknown:
      return describe_unknown(segment);
    case file_read:
    case file_write:
      return std::string(segment.object);
    case lock_wait:
    case network_wait:
    case input_wait:
      if (segment.has_state(ThreadState::serving)) return format("clients on {}", segment.object);
      if (!segment.object.empty()) return std::string(segment.object);
      [[fallthrough]];
    case sleep:
    case compute:
      return library_function_of(timeline, segment);
    default:
      return std::string(owner);
  }
}

std::string describe_awaited(const Timeline& timeline, const Segment& segment) {
  const Sampling& sampling = timeline.sampling;
  const auto process = sampling.processes.find(segment.pid);
  const bool is_of_helper_thread = segment.sample != nullptr &&
                                   process != sampling.processes.end() &&
                                   segment.sample->thread != process->second->main_thread;
  const FrameIndex stack =
      segment.awaited_thread == 0 && is_of_helper_thread ? segment.frame : segment.awaited_thread;
  if (const FrameIndex task = sampling.stacks[stack].task; task != 0)
    return format("the thread {}()", sampling.stacks[task].code->function);
  const int pid = segment.awaited_child != 0 ? segment.awaited_child : segment.pid;
  const auto role = sampling.roles.find(pid);
  const auto awaited = sampling.processes.find(pid);
  const bool is_debugged_program = awaited != sampling.processes.end() &&
                                   is_launching_debugger(timeline, awaited->second->parent);
  if (pid == sampling.root() || is_debugged_program || role == sampling.roles.end()) return "";
  return role->second.in_a_sentence();
}

Activities sum_activities(const Timeline& timeline, Nanos start, Nanos end) {
  ActivitySum sum;
  Nanos left = end - start;
  std::set<const trace::DriverCalls*> counted;
  for (const Segment& segment : clipped(timeline.path, start, end)) {
    ActivityTotal part = total_of(timeline, segment);
    const bool is_the_calls =
        segment.calls != nullptr &&
        (part.inside == segment.calls->call || part.kind == ActivityKind::graph_capture);
    if (is_the_calls && counted.insert(segment.calls).second) {
      part.calls = segment.calls->count;
      part.bytes = segment.calls->bytes;
    }
    left -= part.time;
    sum.add(part);
  }
  sum.add({.time = left, .inside = std::string(no_samples)});
  return without_small_ones(sum.largest_first(), end - start);
}

std::optional<ActivityTotal> activity_at(const Timeline& timeline, Nanos time) {
  // A wait that wakes up now and then, or a step that collects garbage, is still one.
  const Nanos blip = std::max<Nanos>(150ms, (time - timeline.start) / 100);
  time = std::min(time, end_of_sampling(timeline));
  const Activities last = sum_activities(timeline, std::max(timeline.start, time - blip), time);
  if (!timeline.is_sampled() || last.empty()) return std::nullopt;
  ActivityTotal activity = last.front();
  Nanos since = time;
  for (auto segment = timeline.path.rbegin();
       segment != timeline.path.rend() && since - segment->end <= blip; ++segment) {
    if (segment->start < time && segment->kind == activity.kind &&
        timeline.sampling.stacks.place_of(segment->where) == activity.where)
      since = segment->start;
  }
  activity.time = time - since;
  activity.calls = activity.bytes = 0;
  return activity;
}

Nanos time_of(const Activities& activities, ActivityKind kind) {
  Nanos time{};
  for (const ActivityTotal& each : activities) time += each.kind == kind ? each.time : Nanos{};
  return time;
}

std::string describe_doing(const ActivityTotal& activity) {
  using enum ActivityKind;
  const ActivityKind kind = activity.kind;
  const std::string& inside = activity.inside;
  std::string text(names_of(kind).doing);
  if (kind == lock_wait && inside.starts_with('/')) {
    text += " on the file " + inside;
  } else if (kind == lock_wait) {
    text += " for a lock or another thread" + (inside.empty() ? "" : " in " + inside);
  } else if (inside.empty()) {
    text += kind == file_read || kind == file_write ? " a file" : "";
  } else if (kind == import || kind == file_read || kind == file_write) {
    text += " " + inside;
  } else if (kind == framework_compile || kind == autotune || kind == compute || kind == sleep) {
    text += " in " + short_place(inside);
  } else {
    text += format(" ({})", inside);
  }
  if (!activity.where.empty()) text += ", at " + short_place(activity.where);
  return activity.awaited.empty() ? text : format("{} (it waits for {})", text, activity.awaited);
}

}  // namespace jitprobe::analysis
