
#include "commands/common/command.h"
#include "commands/common/outputs.h"
#include "jitprobe/contract.h"
#include "os/process/spawn.h"
#include "os/start.h"
#include "support/text.h"

namespace jitprobe::commands {
namespace {

std::string overview() {
  std::string text =
      "Explains why a CUDA program is slow to start, and what to change.\n\n"
      "Usage: jitprobe [OPTIONS] -- PROGRAM [ARGUMENTS...]\n"
      "       jitprobe COMMAND [OPTIONS] ...\n\nCommands:\n";
  for (const Command* command : all_commands()) {
    if (!command->summary.empty()) text += format("  {:<9}{}\n", command->name, command->summary);
  }
  if (on_windows) text += "\nThe other commands of the manual need Linux.\n";
  return text + "\n`jitprobe COMMAND --help` lists a command's options.\n";
}

int execute(const Command& command, const Arguments& arguments) {
  try {
    Flags flags(command.usage, command.description);
    const Action action = command.define(flags);
    return flags.parse(arguments) ? action() : exit_code::success;
  } catch (const os::SpawnError& error) {
    tell(error.what());
    return command.name == "run" ? error.exit_code() : command.exit_code_on_error;
  } catch (const std::bad_alloc&) {
    tell(format("{} ran out of memory; give it more, or fewer files at a time", command.name));
    return command.exit_code_on_error;
  } catch (const std::exception& error) {
    tell(error.what());
    return command.exit_code_on_error;
  }
}

int dispatch(const Arguments& arguments) {
  if (arguments.empty()) {
    os::write_all(os::standard_error, overview());
    return exit_code::bad_input;
  }
  const std::string& word = arguments.front();
  if (word == "help" && arguments.size() == 2) return dispatch({arguments[1], "--help"});
  if (word == "--help" || word == "-h" || word == "help" || word == "--version") {
    os::write_all(os::standard_output,
                  word == "--version" ? "jitprobe " JITPROBE_VERSION "\n" : overview());
    return exit_code::success;
  }
  if (word.starts_with('-')) return execute(*find_command("run"), arguments);
  if (const Command* command = find_command(word))
    return execute(*command, {arguments.begin() + 1, arguments.end()});
  tell(format("'{}' is not a command (see jitprobe --help). To run it: jitprobe -- {}", word,
              shell_command(arguments)));
  return exit_code::bad_input;
}

}  // namespace
}  // namespace jitprobe::commands

int main(int argc, char** argv) {
  jitprobe::os::prepare_standard_descriptors();
  return jitprobe::commands::dispatch(jitprobe::os::own_arguments(argc, argv));
}
