#include "os/process/proc.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

#include "os/clock.h"
#include "os/descriptor.h"
#include "os/file_status.h"
#include "os/files.h"
#include "os/machine.h"
#include "os/process/proc_folder.h"
#include "os/process/threads.h"
#include "support/text.h"
#include "support/views.h"

namespace jitprobe::os {
namespace {

// By its number in `man proc_pid_stat`, from the third on. Nothing if the process is gone.
std::optional<uint64_t> stat_field(int pid, size_t number) {
  const std::string status = read_small_file(proc_folder_of(pid) + "/stat");
  // The name, in brackets, may itself hold spaces and brackets.
  const auto fields = split(after(after(status, status.rfind(')')), 2), ' ');
  return fields.size() + 2 < number ? std::nullopt : parse_number<uint64_t>(fields[number - 3]);
}

}  // namespace

bool is_running(int pid) {
  if (proc_number_of(pid) == 0) return pid > 0 && (kill(pid, 0) == 0 || errno == EPERM);
  return read_status(proc_folder_of(pid)).has_value();
}

bool is_stopped_by_tracer(int pid) {
  return read_status(proc_folder_of(pid)).value_or(ProcessStatus()).is_stopped_by_tracer;
}

bool is_fork_without_exec(int pid) {
  constexpr uint64_t no_exec_flag = 0x40;  // PF_FORKNOEXEC.
  return (stat_field(pid, 9).value_or(no_exec_flag) & no_exec_flag) != 0;
}

// Linux counts it from the boot, with the time that the machine has slept.
std::optional<Nanos> start_time_of(int pid) {
  const auto ticks = stat_field(pid, 22);
  if (!ticks) return std::nullopt;
  return Nanos(std::chrono::seconds(1)) / sysconf(_SC_CLK_TCK) * static_cast<int64_t>(*ticks) -
         (read_clock(CLOCK_BOOTTIME) - now());
}

bool has_other_root(int pid) {
  const std::string mounts = read_small_file(proc_folder_of(pid) + "/mountinfo");
  const std::string root = proc_folder_of(pid) + "/root/";
  return status_of(root.c_str()) ? !is_same_file(root, "/")
                                 : mounts != read_small_file("/proc/self/mountinfo");
}

unsigned own_user() { return geteuid(); }

std::optional<int> find_outer_pid(int local_pid, uint64_t pid_namespace) {
  for (const int number : numbers_in("/proc")) {
    // The namespace of another user's process cannot be read.
    const uint64_t own = pid_namespace_of(format("/proc/{}/ns/pid", number).c_str());
    if (own != pid_namespace && own != 0) continue;
    const auto pids = read_status(format("/proc/{}", number)).value_or(ProcessStatus()).pids;
    if (pids.size() < (own == 0 ? 2U : 1U) || pids.back() != local_pid) continue;
    if (const int pid = pid_of_proc_number(number)) return pid;
  }
  return std::nullopt;
}

std::vector<int> children_of(int pid) {
  const int number = proc_number_of(pid);
  std::vector<int> children;
  for (const int thread : threads_of(number)) {
    std::ranges::transform(children_of(ThreadId{number, thread}), std::back_inserter(children),
                           pid_of_proc_number);
  }
  std::erase(children, 0);
  return children;
}

int living_thread_of(int pid) {
  if (status_of(ThreadId{pid, pid})) return pid;
  for (const int thread : threads_of(pid)) {
    if (status_of(ThreadId{pid, thread}).value_or(ThreadStatus()).program != 0) return thread;
  }
  return pid;
}

bool may_read_only_descendants() {
  if (read_counter("/proc/sys/kernel/yama/ptrace_scope", "") != 1) return false;
  const uint64_t capabilities = read_status("/proc/self").value_or(ProcessStatus()).capabilities;
  return (capabilities >> CAP_SYS_PTRACE & 1U) == 0;
}

// The link is only read, since following it would touch the file's mount.
std::string executable_of(int pid) { return link_target(proc_folder_of(pid) + "/exe"); }

std::vector<std::string> command_line_of(int pid) {
  return split(read_memory_file(proc_folder_of(pid), "cmdline"), '\0');
}

std::vector<std::string> first_environment_of(int pid) {
  return split(read_memory_file(proc_folder_of(pid), "environ"), '\0');
}

std::vector<int> find_processes(bool (*is_wanted)(std::string_view name)) {
  std::vector<int> pids;
  for (const int number : numbers_in("/proc")) {
    if (is_wanted(trimmed(read_small_file(format("/proc/{}/comm", number)))))
      pids.push_back(pid_of_proc_number(number));
  }
  return pids;
}

bool works_in(int pid, const std::string& folder) {
  return (link_target(proc_folder_of(pid) + "/cwd") + '/').starts_with(real_path(folder) + '/') ||
         contains(read_small_file(proc_folder_of(pid) + "/cmdline"), folder + '/');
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

std::optional<bool> is_open_anywhere(const std::string& path) {
  // A write lease is granted only to a file's sole user, and ends here at once. Whoever opens the
  // file in that instant waits for it, and Linux sends SIGIO.
  std::signal(SIGIO, SIG_IGN);
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (fcntl(file.get(), F_SETLEASE, F_WRLCK) == 0) return false;
  return errno == EAGAIN ? std::optional(true) : std::nullopt;
}

std::string own_executable() { return real_path("/proc/self/exe"); }

bool has_mapped(int pid, std::string_view name) {
  return contains(read_memory_file(proc_folder_of(pid), "maps"), name);
}

std::optional<Nanos> processor_time_of(int pid) {
  clockid_t clock{};
  return clock_getcpuclockid(pid, &clock) == 0 ? std::optional(read_clock(clock)) : std::nullopt;
}

std::optional<ResourceUse> resource_use_of(int pid) {
  const auto cpu = processor_time_of(pid);
  if (!cpu) return std::nullopt;
  return ResourceUse{*cpu, read_counter(proc_folder_of(pid) + "/io", "read_bytes:")};
}

uint64_t resident_memory_of(int pid) {
  return read_counter(proc_folder_of(pid) + "/status", "VmRSS:") * 1024;
}

}  // namespace jitprobe::os
