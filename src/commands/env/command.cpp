#include "commands/common/command.h"

#include "commands/common/launch_flags.h"
#include "commands/common/outputs.h"
#include "commands/env/launch_configuration.h"
#include "commands/env/pod_patch.h"
#include "cuda/variables/names.h"
#include "jitprobe/contract.h"
#include "os/files.h"
#include "os/machine.h"
#include "record/launch/probe_setup.h"
#include "support/error.h"
#include "support/text.h"
#include "trace/loss_flag.h"
#include "trace/recording.h"

namespace jitprobe::commands::env {
namespace {

struct Options {
  explicit Options(Flags& flags) : parsed(flags) {
    flags.option("-o,--output", "TRACE", "Where the program is to record; it is started anew",
                 path);
    flags.option("--format", "FORMAT",
                 "shell (the default), launch.json, visual-studio or kubernetes", style);
    flags.suggest_values({"shell", "launch.json", "visual-studio", "kubernetes"});
    if constexpr (!on_windows) add_source_flag(flags, sources);
    flags.option("--container", "NAME",
                 "For kubernetes: the pod's container to record; by default main", patch.container);
    flags.option("--image", "IMAGE", "For kubernetes: where the cluster finds jitprobe's own image",
                 patch.image);
    flags.option("--until", "END", "For kubernetes: where start-up ends, as for run",
                 [](const std::string& text) { launch::parse_until(text); });
    flags.flag("--template", "For kubernetes: patch a Deployment or a Job, and not a pod",
               patch.is_for_template);
    flags.words_after_dashes(patch.command);
  }

  int print_patch() {
    patch.trace = path;
    for (const char* name : {"--until", "--source"})
      std::ranges::move(parsed.words_of(name), std::back_inserter(patch.options));
    if (patch.command.empty())
      tell(
          "the patch replaces the container's command and its image's entry point. Unless its args "
          "are the whole command line, name those after --");
    print(to_text(patch));
    return exit_code::success;
  }

  int execute() {
    if (style == "kubernetes") return print_patch();
    if (style != "shell" && style != "launch.json" && style != "visual-studio")
      throw Error(format(
          "--format: '{}' is none of shell, launch.json, visual-studio and kubernetes", style));
    for (const char* name : {"--container", "--image", "--until", "--template"}) {
      if (!parsed.words_of(name).empty())
        throw Error(format("{} is for --format kubernetes", name));
    }
    if (!patch.command.empty()) throw Error("env takes a command only with --format kubernetes");
    if (path.empty() || path == "-") throw Error("env needs -o TRACE, the file to record to");

    os::OutputFile file(path);
    if (!os::is_regular_file(path)) throw Error(format("{} is not a regular file", path));
    // The program will not run under whatever records this shell.
    os::Environment environment = os::Environment::inherited();
    for (const std::string_view name : variable::trace_files) environment.unset(name);
    const launch::ProbeSetup probe =
        launch::plan_probe(environment, os::real_path(path), {sources});
    const std::string text = style == "shell"         ? as_shell_exports(probe.variables)
                             : style == "launch.json" ? as_launch_json(probe.variables)
                                                      : for_visual_studio(probe.variables);
    trace::Recording recording(&file);
    recording.add(trace::Header{.version = trace_format_version,
                                .tool = JITPROBE_VERSION,
                                .external = true,
                                .host = os::host_name(),
                                .sources = probe.sources,
                                .system = on_windows ? trace::windows : ""});
    for (const auto& [source, reason] : probe.left_out) {
      recording.add(trace::Blind{0, source, reason});
      if (source != trace::Source::cupti || probe.sources != trace::SourceChoice::loader)
        tell(reason);
    }
    file.check();
    // An earlier run may have left the flag for lost records.
    trace::set_loss_flag(path.c_str(), false);
    print(text);
    if (style == "visual-studio")
      tell(
          "these lines are for a launch, so take them out afterwards: a CUDA debugger that "
          "attaches later can kill a program that has them");
    return exit_code::success;
  }

  const Flags& parsed;
  PodPatch patch;
  std::string path;
  std::string style = "shell";
  launch::Sources sources = launch::Sources::loader_or_cupti;
};

}  // namespace

extern const Command definition{
    .name = "env",
    .summary = "Print what records a launch from an IDE, or in a pod",
    .usage =
        "jitprobe env -o TRACE [--format shell|launch.json|visual-studio]\n       "
        "jitprobe env --format kubernetes [OPTIONS] [-- COMMAND...]",
    .description =
        "Prints the variables that record a program which an IDE "
        "starts, or a patch that records a pod's start. Afterwards: "
        "jitprobe report TRACE",
    .define = define_with<Options>};

}  // namespace jitprobe::commands::env
