// What /proc shows of other processes. A process may end at any moment, so nothing here fails.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "os/file_status.h"
#include "support/time.h"

namespace jitprobe::os {

// Zombies are not running.
bool is_running(int pid);

bool is_stopped_by_tracer(int pid);

// Such a process has its parent's libraries without having loaded them. True if it is gone.
bool is_fork_without_exec(int pid);

// The pid by which jitprobe knows a process of another pid namespace; nothing if it is gone.
std::optional<int> find_outer_pid(int local_pid, uint64_t pid_namespace);

// The running processes that descend from `roots`, or were started with a variable that ends in
// `marker`. The marker finds daemons, whose parent is gone.
std::set<int> find_process_tree(const std::set<int>& roots, const std::string& marker);

std::vector<int> children_of(int pid);

std::string executable_of(int pid);
std::string own_executable();
std::vector<std::string> command_line_of(int pid);

// NAME=VALUE, as it was started with them.
std::vector<std::string> first_environment_of(int pid);

// The kernel cuts a process's name to 15 bytes.
std::vector<int> find_processes(bool (*is_wanted)(std::string_view name));

// Whether it works in the folder or below, or names it in its arguments.
bool works_in(int pid, const std::string& folder);

// Empty if all are small.
std::string largest_file_open_in(int pid);

// The pid that has a lock on the file; it is not above 0 where the kernel does not name it.
std::optional<int> holder_of_lock(const FileStatus& file);

// Whether the path of a file that the process has mapped contains `name`.
bool has_mapped(int pid, std::string_view name);

struct ResourceUse {
  Nanos cpu{};
  uint64_t bytes_read = 0;  // From storage, not from the page cache.
};

// Since its start. Nothing if it is gone.
std::optional<ResourceUse> resource_use_of(int pid);

uint64_t resident_memory_of(int pid);

}  // namespace jitprobe::os
