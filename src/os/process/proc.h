// What /proc shows of other processes. A process may end at any moment, so nothing here fails.
#pragma once

#include <cstdint>
#include <optional>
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

// By the clock of `now`, to a hundredth of a second. Nothing if it is gone.
std::optional<Nanos> start_time_of(int pid);

// Whether it sees other files than jitprobe, as in a container.
bool has_other_root(int pid);

unsigned own_user();

// The pid by which jitprobe knows a process of another pid namespace; nothing if it is gone.
std::optional<int> find_outer_pid(int local_pid, uint64_t pid_namespace);

std::vector<int> children_of(int pid);

// A thread that has the process's memory and files: the main one, unless that has exited alone.
int living_thread_of(int pid);

// Whether Yama keeps jitprobe from reading a process that does not descend from it.
bool may_read_only_descendants();

std::string executable_of(int pid);
std::string own_executable();
std::vector<std::string> command_line_of(int pid);

// NAME=VALUE, as it was started with them.
std::vector<std::string> first_environment_of(int pid);

// The kernel cuts a process's name to 15 bytes.
std::vector<int> find_processes(bool (*is_wanted)(std::string_view name));

// Whether it works in the folder or below, or names it in its arguments.
bool works_in(int pid, const std::string& folder);

// The pid that has a lock on the file; it is not above 0 where the kernel does not name it.
std::optional<int> holder_of_lock(const FileStatus& file);

// Whether any process of the machine has the file open, in whichever container. Nothing if Linux
// does not tell, as of another user's file. Call it only in a helper process: it ignores SIGIO.
std::optional<bool> is_open_anywhere(const std::string& path);

// Whether the path of a file that the process has mapped contains `name`.
bool has_mapped(int pid, std::string_view name);

struct ResourceUse {
  Nanos cpu{};
  uint64_t bytes_read = 0;  // From storage, not from the page cache.
};

// Since its start. Nothing if it is gone.
std::optional<Nanos> processor_time_of(int pid);
std::optional<ResourceUse> resource_use_of(int pid);

uint64_t resident_memory_of(int pid);

}  // namespace jitprobe::os
