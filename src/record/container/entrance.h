// The commands by which an engine gets an image, and starts it with jitprobe's entry point.
#pragma once

#include "record/container/command_line.h"

namespace jitprobe::container {

struct Obstacle {
  std::string problem;
  std::string remedy;
};

// What the line itself says against going in. Its options must have been read.
std::optional<Obstacle> find_obstacle(const CommandLine& line, bool may_be_detached);

// From what the agent printed in place of doing its work.
Obstacle explain_silent_agent(std::string_view errors);

// Whether the engine would pull the image, given whether it has it.
bool would_pull(const CommandLine& line, bool has_image);

// These are what follows the line's `caller`.
Arguments pull_words(const CommandLine& line);

struct Entrance {
  std::string programs;  // The three folders to mount. The last may be empty.
  std::string shared;
  std::string work;
  std::string label;
  bool defers_removal = false;
  bool is_unattended = false;  // It has no terminal and no input, and runs in the foreground.
};

Arguments run_words(const CommandLine& line, const Entrance& entrance, const Arguments& program);

// For a container that has only jitprobe's mounts, and runs nothing but its entry point.
Arguments trial_words(const CommandLine& line, const Entrance& entrance);

}  // namespace jitprobe::container
