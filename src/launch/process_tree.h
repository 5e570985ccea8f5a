#pragma once

#include <set>
#include <string>

namespace jitprobe::launch {

// Zombies are not running.
bool is_running(int pid);

// The running processes that descend from `roots`, or were started with `marker` among their
// variables. The marker finds daemons, whose parent is gone.
std::set<int> find_process_tree(const std::set<int>& roots, const std::string& marker);

}  // namespace jitprobe::launch
