#include "timeline/unfollowed_processes.h"

#include <algorithm>

#include "support/views.h"
#include "trace/thresholds.h"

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

std::set<std::string> find_remote_launchers(const Timeline& timeline) {
  constexpr Text launchers =
      "docker docker-compose podman podman-remote nerdctl ctr apptainer singularity enroot kubectl "
      "ssh srun sbatch salloc qsub bsub systemd-run systemctl sudo su doas pkexec";
  if (std::ranges::any_of(timeline.processes, &Process::uses_cuda)) return {};
  std::set<std::string> names;
  const auto add = [&](Text program) {
    if (is_listed(base_name(program), launchers)) names.emplace(base_name(program));
  };
  if (const trace::Container* container = timeline.container) {
    if (!container->problem.empty()) names.emplace(container->engine);
  } else if (const auto& command = timeline.trace->header.command; !command.empty()) {
    add(command.front());
  }
  for (const Process& process : timeline.processes) add(process.executable);
  for (const auto* process : timeline.trace->all<trace::SampledProcess>()) add(process->executable);
  return names;
}

bool waits_for_service(const Timeline& timeline) {
  Nanos time{};
  for (const Segment& segment : timeline.path) {
    const bool is_local =
        segment.has_state(trace::ThreadState::channel) && segment.kind == ActivityKind::input_wait;
    if (is_local || segment.has_state(trace::ThreadState::network)) time += segment.duration();
  }
  return time >= threshold::worth_acting_on;
}

}  // namespace jitprobe::analysis
