#include "commands/common/command.h"

#include "commands/attach/attachment.h"
#include "commands/common/outputs.h"
#include "cuda/arch/gpus.h"
#include "os/descriptor.h"
#include "record/container/engine.h"
#include "support/error.h"
#include "support/text.h"

namespace jitprobe::commands::attach {
namespace {

struct Options {
  explicit Options(Flags& flags) {
    flags.operands(operands);
    flags.option("--duration", "DURATION", "Watch it for this long; by default 3s",
                 [&](const std::string& text) { duration = parse_duration(text); });
    flags.option("--gpu", "GPU,...", "Judge its files for these GPUs; by default this machine's",
                 [&](const std::string& list) { gpus.merge(cuda::parse_gpu_list(list)); });
    outputs.add_flags(flags);
  }

  int execute() {
    if (operands.size() != 1)
      throw Error("attach needs one pid or container. Find it with: pgrep -a NAME");
    const std::string name(trimmed(operands.front()));
    int pid = parse_number<int>(name).value_or(0);
    const auto running = pid > 0 ? std::nullopt : container::find_running(name);
    if (running) pid = running->pid;
    if (pid <= 0)
      throw Error(format("'{}' is no pid, and no running container. Find it with: pgrep -a NAME",
                         operands.front()));
    outputs.open({});
    const Attachment attachment = attach_to(pid, duration, gpus, running ? running->engine : "");
    outputs.write(
        {.document = to_document(attachment), .json = [&] { return to_json(attachment); }});
    return exit_code::success;
  }

  Arguments operands;
  Nanos duration = std::chrono::seconds(3);
  std::set<cuda::Arch> gpus;
  Outputs outputs{os::standard_output};
};

}  // namespace

extern const Command definition{
    .name = "attach",
    .summary = "Say what a process that is already running is doing or waiting for",
    .usage = "jitprobe attach [OPTIONS] PID|CONTAINER",
    .description =
        "Watches a running process for a few seconds, without stopping it. It says what the "
        "process is doing and at which line, whether the driver is compiling, and which "
        "loaded files need that.",
    .define = define_with<Options>};

}  // namespace jitprobe::commands::attach
