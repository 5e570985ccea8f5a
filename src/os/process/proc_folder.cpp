#include "os/process/proc_folder.h"

#include "os/file_status.h"
#include "os/files.h"
#include "os/machine.h"
#include "os/process/pidfd.h"
#include "support/text.h"
#include "support/views.h"

namespace jitprobe::os {
namespace {

// The process's name, in the first line, has its newlines escaped.
std::string_view status_field(std::string_view status, std::string_view label) {
  status = after(after(status, status.find(format("\n{}:\t", label))), label.size() + 3);
  return next_field(status, '\n');
}

// How many pid namespaces lie between that of /proc and jitprobe's. Nothing if it is not shown.
std::optional<size_t> own_depth() {
  static const std::optional<ProcessStatus> own = read_status("/proc/self");
  return own ? std::optional(std::max<size_t>(own->pids.size(), 1) - 1) : std::nullopt;
}

}  // namespace

bool is_proc_of_own_namespace() { return own_depth() == 0U; }

bool shows_whole_machine() {
  constexpr uint64_t first_namespace = 0xEFFFFFFC;  // The kernel's PROC_PID_INIT_INO.
  return pid_namespace_of() == first_namespace && read_status("/proc/1");  // It may have hidepid.
}

std::vector<int> numbers_in(const std::string& folder) {
  std::vector<int> numbers;
  for (const std::string& entry : expand_pattern(folder + "/[0-9]*"))
    numbers.push_back(parse_number<int>(base_name(entry)).value_or(0));
  return numbers;
}

int proc_number_of(int pid) {
  if (is_proc_of_own_namespace()) return pid;
  const Descriptor process = open_pidfd(pid);
  return static_cast<int>(read_counter(format("/proc/self/fdinfo/{}", process.get()), "Pid:"));
}

int pid_of_proc_number(int number) {
  if (is_proc_of_own_namespace()) return number;
  const std::string folder = format("/proc/{}", number);
  const auto status = read_status(folder);
  const auto depth = own_depth();
  if (!status || !depth || status->pids.size() <= *depth) return 0;
  // A namespace beside jitprobe's has the same depth, and pids of its own.
  const int pid = status->pids[*depth];
  const bool is_own = pid_namespace_of((folder + "/ns/pid").c_str()) == pid_namespace_of();
  return is_own || proc_number_of(pid) == number ? pid : 0;
}

std::string proc_folder_of(int pid) { return format("/proc/{}", proc_number_of(pid)); }

std::optional<ProcessStatus> read_status(const std::string& folder) {
  const std::string text = read_small_file(folder + "/status");
  const std::string_view state = status_field(text, "State");
  ProcessStatus status{parse_number<int>(status_field(text, "PPid")).value_or(0),
                       !state.empty() && state.front() != 'Z' && state.front() != 'X',
                       state.starts_with('t'), parse_hex(status_field(text, "CapEff"))};
  if (!status.has_main_thread && parse_number<int>(status_field(text, "Threads")).value_or(0) < 2)
    return std::nullopt;
  for (const std::string& pid : split(status_field(text, "NSpid"), '\t'))
    status.pids.push_back(parse_number<int>(pid).value_or(0));
  return status;
}

std::string read_memory_file(const std::string& folder, std::string_view name) {
  std::string text = read_small_file(format("{}/{}", folder, name));
  if (!text.empty() || read_status(folder).value_or(ProcessStatus()).has_main_thread) return text;
  for (const std::string& thread : expand_pattern(folder + "/task/[0-9]*")) {
    if (text.empty()) text = read_small_file(format("{}/{}", thread, name));
  }
  return text;
}

}  // namespace jitprobe::os
