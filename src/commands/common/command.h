// commands/ has one folder for each command, with its flags, its work, its document and its JSON.
//
// A command defines its flags apart from running, so that help, completions and the man page come
// from the same definitions that parse the command line. To add one, write a folder with a
// `const Command definition`, and give it a line in commands/all_commands.inc.
#pragma once

#include <span>
#include <string_view>

#include "commands/common/flags.h"
#include "jitprobe/contract.h"

namespace jitprobe::commands {

// Runs with the flags that have been parsed. It returns the exit code, and throws Error.
using Action = std::function<int()>;

struct Command {
  std::string_view name;
  std::string_view summary;  // Empty for a command that only jitprobe and its scripts call.
  std::string_view usage;
  std::string_view description;
  Action (*define)(Flags& flags);
  int exit_code_on_error = exit_code::bad_input;
};

// `Options` defines the flags in its constructor, holds their values, and has `int execute()`.
template <class Options>
Action define_with(Flags& flags) {
  return [options = std::make_shared<Options>(flags)] { return options->execute(); };
}

std::span<const Command* const> all_commands();

// Null if there is none of that name.
const Command* find_command(std::string_view name);

}  // namespace jitprobe::commands
