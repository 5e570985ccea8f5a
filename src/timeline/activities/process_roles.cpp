// Says what each sampled process is to the program, and which imports it only repeats.
#include "cuda/variables/ranks.h"
#include "support/text.h"
#include "timeline/build/steps.h"

namespace jitprobe::analysis {
namespace {

// "nvidia-smi -q". The text of a script that is given with -c is no name.
std::string command_of(const trace::SampledProcess& process) {
  constexpr size_t longest = 40;
  std::string text(base_name(process.command.empty() ? process.executable : process.command[0]));
  for (const Text word : process.command.subspan(process.command.empty() ? 0 : 1)) {
    const std::string shown = shell_word(word.starts_with('/') ? base_name(word) : word);
    if (text.size() + shown.size() >= longest) return text + " ...";
    text += ' ' + shown;
  }
  return text;
}

bool is_rank(const trace::SampledProcess& process) {
  return !variable::find_rank([&](Text name) {
            return find_value(process.variables, name).value_or("");
          }).empty();
}

// A rank's own children inherit its variables.
bool is_rank_already(const Sampling& sampling, const trace::SampledProcess& process) {
  const auto parent = sampling.processes.find(process.parent);
  return parent != sampling.processes.end() && is_rank(*parent->second);
}

}  // namespace

void find_process_roles(Timeline& timeline) {
  Sampling& sampling = timeline.sampling;
  std::map<int, FrameIndex> tasks;
  for (const trace::Sample* sample : sampling.samples) {
    ProcessRole& role =
        sampling.roles.try_emplace(sample->pid, ProcessRole{.start = sample->time}).first->second;
    const auto process = sampling.processes.find(sample->pid);
    if (process == sampling.processes.end() || process->second->main_thread != sample->thread)
      continue;
    const FrameIndex index = sampling.stacks.find(sample->stack);
    const Frame& frame = sampling.stacks[index];
    if (frame.process != nullptr) role.place = frame.process;
    role.is_spawned |= frame.is_spawned;
    if (frame.is_in_target && frame.task != 0) tasks[sample->pid] = frame.task;
  }
  for (auto& [pid, role] : sampling.roles) {
    const auto process = sampling.processes.find(pid);
    if (role.place != nullptr) {
      role.name = role.place->process;
    } else if (pid == sampling.root()) {
      role.name = is_launching_debugger(timeline, pid) ? "debugger" : "main process";
    } else if (tasks.contains(pid)) {
      role.name = format("{}()", sampling.stacks[tasks[pid]].code->function);
      role.is_noun = false;
    } else if (role.is_spawned || process == sampling.processes.end()) {
      role.name = "worker";
    } else if (is_rank(*process->second) && !is_rank_already(sampling, *process->second)) {
      role.name = "rank";
    } else {
      role.name = command_of(*process->second);
      role.is_noun = false;
    }
  }
}

// A module brings all that it imports with it, so one that was imported before decides.
void mark_repeated_imports(Timeline& timeline) {
  const Sampling& sampling = timeline.sampling;
  const CallStacks& stacks = sampling.stacks;
  std::map<Text, const trace::Sample*> first_imports;
  std::set<FrameIndex> visited;
  for (const trace::Sample* sample : sampling.samples) {
    for (FrameIndex module = stacks[stacks.find(sample->stack)].module;
         module != 0 && visited.insert(module).second;
         module = stacks[stacks[module].parent].module)
      first_imports.try_emplace(stacks[module].code->file, sample);
  }
  for (Segment& segment : timeline.path) {
    const auto role = sampling.roles.find(segment.pid);
    for (FrameIndex module = stacks[segment.frame].module; module != 0 && !segment.is_repeated;
         module = stacks[stacks[module].parent].module) {
      const auto earlier = first_imports.find(stacks[module].code->file);
      segment.is_repeated = earlier != first_imports.end() && role != sampling.roles.end() &&
                            earlier->second->time < role->second.start;
    }
  }
}

}  // namespace jitprobe::analysis
