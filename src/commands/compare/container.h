// `compare` for a command that starts a container. Each run has a new one, into which the private
// caches are mounted.
#pragma once

#include <memory>
#include <set>

#include "cuda/cache/location.h"
#include "os/temporary_folder.h"
#include "record/launch/plan.h"

namespace jitprobe::commands::compare {

class Observer;

// Gives the plan the container's variables in place of this shell's, and points `users_cache` at a
// copy of what a new container finds in its cache. Returns the folder that all runs mount, or null
// if the command starts no container. Throws Error.
std::unique_ptr<os::TemporaryFolder> prepare_container(launch::LaunchPlan& plan,
                                                       cache::Location& users_cache);

// Those of the files that a new container has.
std::set<std::string> find_in_container(Observer& observer, const launch::LaunchPlan& plan,
                                        std::vector<std::string> files);

// For what the runs need, where they can reach it.
inline os::TemporaryFolder make_work_folder(const launch::LaunchPlan& plan) {
  return plan.container ? os::TemporaryFolder(plan.container->work_folder) : os::TemporaryFolder();
}

}  // namespace jitprobe::commands::compare
