#include <fcntl.h>

#include <algorithm>
#include <array>

#include "commands/commands.h"
#include "commands/common/outputs.h"
#include "cuda/driver/trials.h"
#include "jitprobe/contract.h"
#include "os/process/spawn.h"
#include "record/launch/hook_trial.h"
#include "support/text.h"

namespace jitprobe::cli {
namespace {

struct Command {
  std::string_view name;
  std::string_view summary;
  int (*run)(const Arguments&);
  int exit_code_on_error = exit_code::bad_input;
};

constexpr auto commands = std::to_array<Command>({
    {"run", "Run a program and explain its start (the default)", run_command,
     exit_code::jitprobe_failed},
    {"report", "Explain the start in a saved trace, or in those of many ranks", report_command},
    {"compare", "Prove the cause by experiment: cold, warm, each JIT variable, a debugger",
     compare_command},
    {"diff", "Explain the difference between two traces", diff_command},
    {"env", "Print the variables that record a launch from an IDE", env_command},
    {"inspect", "Predict JIT and load failures from binaries, for any GPU", inspect_command},
    {"doctor", "Check this machine's driver, cache and variables", doctor_command},
    {"cache", "List what is in the driver's JIT cache, and whose it is", cache_command},
    {"warm", "Compile a program's PTX on all cores, ahead of its first start", warm_command},
    {"repro", "Find the kernel that is slow to compile, and write a bug report", repro_command},
    {"explain", "Describe a finding or a CUDA variable", explain_command},
});

std::string overview() {
  std::string text =
      "Explains why a CUDA program is slow to start, and what to change.\n\n"
      "Usage: jitprobe [OPTIONS] -- PROGRAM [ARGUMENTS...]\n"
      "       jitprobe COMMAND [OPTIONS] ...\n\nCommands:\n";
  for (const Command& command : commands)
    text += format("  {:<9}{}\n", command.name, command.summary);
  return text + "\n`jitprobe COMMAND --help` lists a command's options.\n";
}

// If one of these is closed, a file of ours would get its number and then the report. The stand-ins
// close on exec, so the target finds them as they were.
void occupy_standard_descriptors() {
  for (int descriptor = 0; descriptor <= STDERR_FILENO; ++descriptor) {
    if (fcntl(descriptor, F_GETFD) < 0) open("/dev/null", O_RDWR | O_CLOEXEC);
  }
}

int execute(const Command& command, const Arguments& arguments) {
  try {
    return command.run(arguments);
  } catch (const launch::SpawnError& error) {
    tell(error.what());
    return command.run == run_command ? error.exit_code() : command.exit_code_on_error;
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
    write_all(STDERR_FILENO, overview());
    return exit_code::bad_input;
  }
  const std::string& word = arguments.front();
  if (word == "help" && arguments.size() == 2) return dispatch({arguments[1], "--help"});
  if (word == "--help" || word == "-h" || word == "help" || word == "--version") {
    write_all(STDOUT_FILENO, word == "--version" ? "jitprobe " JITPROBE_VERSION "\n" : overview());
    return exit_code::success;
  }
  if (word == launch::hook_trial_command && arguments.size() > 1)
    return driver::compile_empty_kernel(arguments[1], arguments.size() > 2) ? 0 : 1;
  if (word.starts_with('-')) return execute(commands.front(), arguments);
  const auto* command = std::ranges::find(commands, word, &Command::name);
  if (command != commands.end()) return execute(*command, {arguments.begin() + 1, arguments.end()});
  tell(format("'{}' is not a command (see jitprobe --help). To run it: jitprobe -- {}", word,
              shell_command(arguments)));
  return exit_code::bad_input;
}

}  // namespace
}  // namespace jitprobe::cli

int main(int argc, char** argv) {
  jitprobe::cli::occupy_standard_descriptors();
  return jitprobe::cli::dispatch({argv + std::min(argc, 1), argv + argc});
}
