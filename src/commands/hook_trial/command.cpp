#include "commands/common/command.h"

#include "cuda/driver/trials.h"
#include "record/launch/hook_trial.h"

namespace jitprobe::commands::hook_trial {
namespace {

struct Options {
  explicit Options(Flags& flags) {
    flags.option("--driver", "FILE", "The libcuda to compile with", driver);
    flags.flag("--context", "Make a context, if the driver needs one", may_make_context);
  }

  int execute() const { return driver::compile_empty_kernel(driver, may_make_context) ? 0 : 1; }

  std::string driver;
  bool may_make_context = false;
};

}  // namespace

extern const Command definition{
    .name = launch::hook_trial_command,
    .usage = "jitprobe compile-for-hook-trial --driver FILE [--context]",
    .description = "Compiles an empty kernel, so that jitprobe can see whether its probe notices.",
    .define = define_with<Options>};

}  // namespace jitprobe::commands::hook_trial
