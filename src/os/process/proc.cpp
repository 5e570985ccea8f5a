#include "os/process/proc.h"

#include <map>

#include "os/clock.h"
#include "os/file_status.h"
#include "os/files.h"
#include "os/machine.h"
#include "os/process/threads.h"
#include "support/text.h"
#include "support/views.h"

namespace jitprobe::os {
namespace {

// The fields of /proc/PID/stat from the state on (man proc_pid_stat).
std::string stat_after_name(int pid) {
  const std::string status = read_small_file("/proc/" + std::to_string(pid) + "/stat");
  // The name, in brackets, may itself hold spaces and brackets.
  return std::string(after(after(status, status.rfind(')')), 2));
}

std::optional<int> parent_if_running(int pid) {
  const std::string fields = stat_after_name(pid);
  std::string_view rest = fields;
  const std::string_view state = next_field(rest, ' ');
  return state == "Z" || state == "X" ? std::nullopt : consume_number<int>(rest);
}

}  // namespace

bool is_running(int pid) { return parent_if_running(pid).has_value(); }

bool is_stopped_by_tracer(int pid) { return stat_after_name(pid).starts_with('t'); }

bool is_fork_without_exec(int pid) {
  constexpr size_t flags_field = 6;
  constexpr uint64_t no_exec_flag = 0x40;  // PF_FORKNOEXEC.
  const auto fields = split(stat_after_name(pid), ' ');
  return fields.size() <= flags_field ||
         (parse_number<uint64_t>(fields[flags_field]).value_or(0) & no_exec_flag) != 0;
}

std::optional<int> find_outer_pid(int local_pid, uint64_t pid_namespace) {
  for (const std::string& folder : expand_pattern("/proc/[0-9]*")) {
    // The namespace of another user's process cannot be read.
    const uint64_t own = pid_namespace_of((folder + "/ns/pid").c_str());
    if (own != pid_namespace && own != 0) continue;
    // The line has its pid in each namespace, the innermost last.
    const std::string status = read_small_file(folder + "/status");
    std::string_view rest = after(status, status.find("NSpid:"));
    const std::string_view line = next_field(rest, '\n');
    if (line.ends_with('\t' + std::to_string(local_pid)) &&
        (own != 0 || std::ranges::count(line, '\t') > 1))
      return parse_number<int>(base_name(folder));
  }
  return std::nullopt;
}

std::set<int> find_process_tree(const std::set<int>& roots, const std::string& marker) {
  std::multimap<int, int> children;
  std::vector<int> to_visit;
  for (const std::string& folder : expand_pattern("/proc/[0-9]*")) {
    const int pid = parse_number<int>(base_name(folder)).value_or(0);
    const auto parent = parent_if_running(pid);
    if (!parent) continue;
    children.emplace(*parent, pid);
    if (roots.contains(pid) ||
        (!marker.empty() && contains(read_small_file(folder + "/environ"), marker + '\0'))) {
      to_visit.push_back(pid);
    }
  }
  std::set<int> tree;
  while (!to_visit.empty()) {
    const int pid = to_visit.back();
    to_visit.pop_back();
    if (!tree.insert(pid).second) continue;
    for (auto [child, end] = children.equal_range(pid); child != end; ++child)
      to_visit.push_back(child->second);
  }
  return tree;
}

std::vector<int> children_of(int pid) {
  std::vector<int> children;
  for (const int thread : threads_of(pid))
    std::ranges::copy(children_of(ThreadId{pid, thread}), std::back_inserter(children));
  return children;
}

std::string executable_of(int pid) { return real_path(format("/proc/{}/exe", pid)); }

std::vector<std::string> command_line_of(int pid) {
  return split(read_small_file(format("/proc/{}/cmdline", pid)), '\0');
}

std::vector<std::string> first_environment_of(int pid) {
  return split(read_small_file(format("/proc/{}/environ", pid)), '\0');
}

std::vector<int> find_processes(bool (*is_wanted)(std::string_view name)) {
  std::vector<int> pids;
  for (const std::string& folder : expand_pattern("/proc/[0-9]*")) {
    if (is_wanted(trimmed(read_small_file(folder + "/comm"))))
      pids.push_back(parse_number<int>(base_name(folder)).value_or(0));
  }
  return pids;
}

bool works_in(int pid, const std::string& folder) {
  return (link_target(format("/proc/{}/cwd", pid)) + '/').starts_with(real_path(folder) + '/') ||
         contains(read_small_file(format("/proc/{}/cmdline", pid)), folder + '/');
}

std::string largest_file_open_in(int pid) {
  std::pair<uint64_t, std::string> largest{uint64_t{4} << 20U, ""};
  for (const std::string& link : expand_pattern(format("/proc/{}/fd/*", pid))) {
    const auto status = status_of(link.c_str());
    if (status && status->is_regular) largest = std::max(largest, {status->size, link});
  }
  return link_target(largest.second);
}

std::optional<int> holder_of_lock(const FileStatus& file) {
  // "1: FLOCK ADVISORY WRITE 359 00:13:11691 0 EOF". A waiter's line has "->" after its number.
  // The device is left out, since an overlay file system gives stat another.
  for (const auto& row : read_table("/proc/locks")) {
    if (row.size() > 5 && row[1] != "->" && row[5].ends_with(format(":{}", file.inode)))
      return parse_number<int>(row[4]);
  }
  return std::nullopt;
}

std::string own_executable() { return real_path("/proc/self/exe"); }

bool has_mapped(int pid, std::string_view name) {
  return contains(read_small_file(format("/proc/{}/maps", pid)), name);
}

std::optional<ResourceUse> resource_use_of(int pid) {
  clockid_t clock{};
  if (clock_getcpuclockid(pid, &clock) != 0) return std::nullopt;
  return ResourceUse{read_clock(clock), read_counter(format("/proc/{}/io", pid), "read_bytes:")};
}

uint64_t resident_memory_of(int pid) {
  return read_counter(format("/proc/{}/status", pid), "VmRSS:") * 1024;
}

}  // namespace jitprobe::os
