#include "os/process/threads.h"

#include <sched.h>

#include "os/files.h"
#include "os/process/proc_folder.h"
#include "support/text.h"
#include "support/views.h"

namespace jitprobe::os {
namespace {

uint64_t number_after(std::string_view text, std::string_view label) {
  text = after(after(text, text.find(label)), label.size());
  return consume_number<uint64_t>(text).value_or(0);
}

}  // namespace

std::string ThreadId::file(std::string_view name) const {
  return format("/proc/{}/task/{}/{}", pid, thread, name);
}

std::optional<ThreadStatus> status_of(ThreadId id) {
  const std::string text = read_small_file(id.file("stat"));
  // The name, in brackets, may itself hold spaces and brackets.
  std::string_view rest = after(after(text, text.rfind(')')), 2);
  if (rest.empty() || rest.front() == 'Z' || rest.front() == 'X') return std::nullopt;
  ThreadStatus status{.state = rest.front()};
  // The fields have their numbers of man proc_pid_stat.
  for (int field = 3; field <= 28; ++field) {
    const uint64_t value = parse_number<uint64_t>(next_field(rest, ' ')).value_or(0);
    if (field == 4) status.parent = static_cast<int>(value);
    if (field == 20) status.thread_count = value;
    if (field >= 26) status.program += value;  // Where its code starts and ends, and its stack.
  }
  return status;
}

ScheduleCounters schedule_counters_of(ThreadId id) {
  const std::string text = read_small_file(id.file("schedstat"));
  std::string_view rest = trimmed(text);
  const auto next = [&rest] { return parse_number<uint64_t>(next_field(rest, ' ')).value_or(0); };
  return {Nanos(next()), Nanos(next()), next()};
}

ReadCounters read_counters_of(ThreadId id) {
  const std::string text = read_small_file(id.file("io"));
  return {number_after(text, "rchar: "), number_after(text, "read_bytes: ")};
}

std::vector<int> threads_of(int pid) { return numbers_in(format("/proc/{}/task", pid)); }

std::vector<int> children_of(ThreadId id) {
  std::vector<int> children;
  for (const std::string& word : split(read_small_file(id.file("children")), ' ')) {
    if (const auto child = parse_number<int>(word)) children.push_back(*child);
  }
  return children;
}

int innermost_id_of(ThreadId id) {
  const std::vector<int> ids = read_status(id.file("")).value_or(ProcessStatus()).pids;
  return ids.empty() ? id.thread : ids.back();
}

Affinity affinity_of(int thread) {
  cpu_set_t allowed;
  if (sched_getaffinity(thread, sizeof allowed, &allowed) != 0) return {};
  Affinity affinity{static_cast<uint64_t>(CPU_COUNT(&allowed))};
  while (affinity.cores != 0 && !CPU_ISSET(affinity.first_core, &allowed)) ++affinity.first_core;
  return affinity;
}

}  // namespace jitprobe::os
