#include "timeline/unfollowed_processes.h"

#include <algorithm>

#include "support/views.h"

namespace jitprobe::analysis {

std::set<std::string> find_unrecorded(const Timeline& timeline) {
  std::set<std::string> names;
  for (const auto* state : timeline.trace->all<trace::ProcessState>()) {
    if (state->is_unrecorded) names.emplace(base_name(state->executable));
  }
  return names;
}

std::set<std::string> find_left_running(const Timeline& timeline) {
  // If the target itself used CUDA, it was no launcher, and what it left is a helper.
  const trace::Exit* exit = timeline.target_exit;
  bool any_cuda = false;
  for (const Process& process : timeline.processes) {
    if (!process.uses_cuda()) continue;
    if (exit != nullptr && process.pid == exit->pid) return {};
    any_cuda = true;
  }
  std::set<std::string> names;
  for (const auto* state : timeline.trace->all<trace::ProcessState>()) {
    if (state->outlives_target && (state->has_driver || !any_cuda))
      names.emplace(base_name(state->executable));
  }
  return names;
}

}  // namespace jitprobe::analysis
