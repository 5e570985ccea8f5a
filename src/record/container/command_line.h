// record/container/ records a program that an engine such as Docker starts.
//
// jitprobe mounts itself into the container and names its own entry point (probe/entry/), which
// starts an agent and then becomes the program. The agent does inside what jitprobe does beside any
// other target. Its paths and pids mean nothing outside, so nothing out here follows one.
//
// This file reads an engine's command line.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace jitprobe::container {

using Arguments = std::vector<std::string>;

// An option as the engine reads it. A switch without a value has "true".
struct Option {
  std::string name;  // With its dashes.
  std::string value;
};

struct CommandLine {
  std::string engine;    // "docker", "podman", "nerdctl", "apptainer" or "singularity".
  Arguments caller;      // What any command of this engine begins with: sudo, it, and its options.
  size_t engine_at = 0;  // In `caller`.
  std::string action;    // "run", "exec" and so on.

  // Once `read_options` has parted them, `rest` is the program's arguments.
  Arguments option_words;  // As they were typed, but for --entrypoint.
  std::vector<Option> options;
  std::string image;
  Arguments rest;

  bool is_apptainer() const { return engine == "apptainer" || engine == "singularity"; }
  bool creates_container() const { return action == "run" || (is_apptainer() && action == "exec"); }

  // `names` has spaces between them.
  std::vector<std::string> values_of(std::string_view names) const;
  std::optional<std::string> value_of(std::string_view names) const;  // The last counts.
  bool is_on(std::string_view names) const;
};

// Nothing unless the command has an engine run a program.
std::optional<CommandLine> find_engine_command(const Arguments& command);

// Only an engine's own help says which of its options take a value, so `read_help` gives that of
// the action, if it is needed. The image stays empty if the line has none, or asks for help.
void read_options(CommandLine& line, const std::function<std::string()>& read_help);

// The entry point and arguments that the engine would run, given those of the image.
Arguments program_of(const CommandLine& line, Arguments entry_point, const Arguments& command);

// Whether a port that the container listens on is one of the machine's. The options need not have
// been read.
bool may_share_network(const CommandLine& line);

// The port inside that `--publish` gives this port of the machine to, or else the same.
uint16_t inner_port(const CommandLine& line, uint16_t port);

// The address of an engine on another machine, if the line or `variable` names one.
std::string remote_address(const CommandLine& line, const std::string& variable);

}  // namespace jitprobe::container
