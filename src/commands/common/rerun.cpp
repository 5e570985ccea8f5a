#include "commands/common/rerun.h"

#include "render/document.h"
#include "support/secrets.h"
#include "support/text.h"
#include "trace/redaction.h"

namespace jitprobe::commands {

std::optional<std::string> command_to_rerun(Arguments options, const Arguments& command) {
  options.insert(options.begin(), "jitprobe");
  const std::string line = format("{} -- {}", shell_command(options), shell_command(command));
  if (command.empty() || line.size() > render::longest_next_command ||
      contains(line, secret_mask) || contains(line, trace::hidden_arguments) ||
      contains(line, trace::hidden_value))
    return std::nullopt;
  return line;
}

}  // namespace jitprobe::commands
