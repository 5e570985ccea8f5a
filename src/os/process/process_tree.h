#pragma once

#include <cstdint>
#include <set>
#include <string>

namespace jitprobe::launch {

// Zombies are not running.
bool is_running(int pid);

bool is_stopped_by_tracer(int pid);

// Such a process has its parent's libraries without having loaded them. True if it is gone.
bool is_fork_without_exec(int pid);

// The pid by which jitprobe knows a process of another pid namespace; 0 if it is gone.
int find_outer_pid(int local_pid, uint64_t pid_namespace);

// The running processes that descend from `roots`, or were started with a variable that ends in
// `marker`. The marker finds daemons, whose parent is gone.
std::set<int> find_process_tree(const std::set<int>& roots, const std::string& marker);

}  // namespace jitprobe::launch
