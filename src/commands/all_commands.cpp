#include <algorithm>
#include <array>

#include "commands/common/command.h"

namespace jitprobe::commands {

#define JITPROBE_COMMAND(name)     \
  namespace name {                 \
  extern const Command definition; \
  }
#include "commands/all_commands.inc"
#undef JITPROBE_COMMAND

std::span<const Command* const> all_commands() {
#define JITPROBE_COMMAND(name) &name::definition,
  static constexpr std::array commands{

#include "commands/all_commands.inc"
  };
#undef JITPROBE_COMMAND
  return commands;
}

const Command* find_command(std::string_view name) {
  const auto found = std::ranges::find(all_commands(), name, &Command::name);
  return found == all_commands().end() ? nullptr : *found;
}

}  // namespace jitprobe::commands
