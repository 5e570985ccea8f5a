// Finds a process's folder in /proc. Its number there is mostly its pid. But after `unshare --pid`,
// and in some containers, /proc belongs to an outer pid namespace, and that number is another's.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace jitprobe::os {

bool is_proc_of_own_namespace();

// Whether /proc lists all processes of the machine, which it does not in a container.
bool shows_whole_machine();

// The entries of a folder such as /proc, or a process's task or fd, that are numbers.
std::vector<int> numbers_in(const std::string& folder);

// Both give 0 if the process is gone, or cannot be told.
int proc_number_of(int pid);
int pid_of_proc_number(int number);

std::string proc_folder_of(int pid);

struct ProcessStatus {
  int parent_number = 0;
  bool has_main_thread = true;  // After pthread_exit, the other threads go on without it.
  bool is_stopped_by_tracer = false;
  uint64_t capabilities = 0;  // A bit for each that is in effect.
  std::vector<int> pids;      // In the namespace of /proc, and in each below it.
};

// Nothing if the process has ended. Unlike `stat`, this file never waits for the process.
std::optional<ProcessStatus> read_status(const std::string& folder);

// A file such as `maps` or `environ`, which only the folder of a living thread has.
std::string read_memory_file(const std::string& folder, std::string_view name);

}  // namespace jitprobe::os
