#include "commands/common/command.h"

#include "jitprobe/contract.h"
#include "record/container/agent.h"
#include "support/error.h"
#include "support/views.h"
#include "trace/container_files.h"

namespace jitprobe::commands::agent {
namespace {

struct Options {
  explicit Options(Flags& flags) { flags.operands(words); }

  int execute() const {
    const auto pid = words.size() == 2 ? parse_number<int>(words[1]) : std::nullopt;
    if (words == Arguments{"answer"}) {
      container::answer_question();
    } else if (pid && words[0] == "watch") {
      container::watch_program(*pid);
    } else {
      throw Error("only jitprobe's entry point in a container starts this command");
    }
    return exit_code::success;
  }

  Arguments words;
};

}  // namespace

extern const Command definition{
    .name = trace::container_files::agent_command,
    .usage = "jitprobe record-in-container watch PID | answer",
    .description = "Watches a program in a container, for the jitprobe that has started that.",
    .define = define_with<Options>};

}  // namespace jitprobe::commands::agent
