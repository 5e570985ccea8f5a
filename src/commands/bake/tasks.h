// Runs ptxas and nvlink side by side, within the cores and the memory that there are.
#pragma once

#include <functional>
#include <map>

#include "commands/bake/interruptions.h"
#include "commands/bake/request.h"

namespace jitprobe::commands::bake {

inline constexpr std::string_view task_output = "output.cubin";

// It runs in a folder of its own under fixed names, so no scratch path gets into a cubin.
struct Task {
  enum class Status : uint8_t { waiting, done, failed, timed_out };

  std::vector<std::string> command;
  std::function<std::map<std::string, std::string>()> input_files;  // Name and content.
  uint64_t ptx_bytes = 0;
  Status status = Status::waiting;
  Nanos time{};
  std::string result;  // The content of `task_output`, or why it failed.
};

using TaskListener = std::function<void(const Task& ended)>;

// Takes the largest first. Once a task has failed or timed out, it ends the others, and returns
// that one.
Task* run_tasks(std::vector<Task>& tasks, const Limits& limits, os::Signals& signals,
                const TaskListener& on_end);

}  // namespace jitprobe::commands::bake
