#include "timeline/endings.h"

#include "support/text.h"
#include "timeline/startup.h"
#include "trace/signals.h"
#include "trace/thresholds.h"

namespace jitprobe::analysis {
namespace {

bool is_failure(int status, int signal) { return status != 0 || trace::is_crash(signal); }

std::optional<Nanos> time_of_failure(const trace::Exit* exit) {
  return exit != nullptr && is_failure(exit->status, exit->signal) ? std::optional(exit->time)
                                                                   : std::nullopt;
}

bool is_target(const Timeline& timeline, const Process& process) {
  return timeline.target_exit != nullptr && timeline.target_exit->pid == process.pid;
}

// Programs exit with errors when they are told to stop.
bool has_failed_by_itself(const Timeline& timeline, const Process& process) {
  const auto time = time_of_failure(timeline, process);
  return process.uses_cuda() && !is_target(timeline, process) && time &&
         std::ranges::none_of(timeline.marks,
                              [&](const trace::Mark* mark) { return mark->time <= *time; });
}

}  // namespace

std::optional<Nanos> time_of_failure(const Timeline& timeline, const Process& process) {
  if (is_target(timeline, process)) return time_of_failure(timeline.target_exit);
  const trace::ChildEnd* end = process.bad_end;
  return end != nullptr && is_failure(end->status, end->signal) ? std::optional(end->time)
                                                                : std::nullopt;
}

bool led_to_failure(const Timeline& timeline, const Process& process, Nanos time) {
  auto failure = time_of_failure(timeline, process);
  if (!failure) failure = time_of_failure(timeline.target_exit);
  if (failure && *failure - time < threshold::quiet_period) return true;
  // The other ranks of a job wait for one that has given up.
  return find_mark(timeline, trace::Cause::timeout) != nullptr &&
         std::ranges::none_of(timeline.spans, [&](const Span& span) {
           return span.kind == SpanKind::launch && span.start > time &&
                  &timeline.processes[span.process] == &process;
         });
}

const Process* find_failure_behind_launcher(const Timeline& timeline) {
  Nanos last_start{};
  for (const Process& process : timeline.processes) {
    if (!process.uses_cuda()) continue;
    if (is_target(timeline, process)) return nullptr;
    last_start = std::max(last_start, process.begin);
  }
  const auto found = std::ranges::find_if(timeline.processes, [&](const Process& process) {
    return has_failed_by_itself(timeline, process) && process.bad_end->time > last_start;
  });
  return found == timeline.processes.end() ? nullptr : &*found;
}

std::vector<std::string> describe_failed_children(const Timeline& timeline) {
  constexpr size_t most_named = 4;
  std::vector<std::string> sentences;
  size_t count = 0;
  for (const Process& process : timeline.processes) {
    if (!has_failed_by_itself(timeline, process) || ++count > most_named) continue;
    const trace::ChildEnd& end = *process.bad_end;
    sentences.push_back(
        format("{} {}.", name_of(process), trace::describe_end(end.status, end.signal)));
  }
  if (count > most_named) sentences.push_back(format("{} more failed.", count - most_named));
  return sentences;
}

std::string name_of(const Process& process) {
  return format("{} (pid {})", base_name(process.executable), process.local_pid);
}

}  // namespace jitprobe::analysis
