#include <sys/stat.h>

#include "commands/commands.h"
#include "commands/common/launch_flags.h"
#include "commands/common/outputs.h"
#include "commands/env/launch_configuration.h"
#include "cuda/variables/names.h"
#include "jitprobe/contract.h"
#include "os/files.h"
#include "record/launch/probe_setup.h"
#include "support/error.h"
#include "support/text.h"
#include "trace/recording.h"

namespace jitprobe::cli {

int env_command(const Arguments& arguments) {
  std::string path;
  std::string style = "shell";
  Flags flags("jitprobe env -o TRACE [--format shell|launch.json]",
              "Prints the variables that record a program which an IDE starts. Afterwards: "
              "jitprobe report TRACE");
  flags.option("-o,--output", "TRACE", "Where the program is to record; it is started anew", path);
  flags.option("--format", "FORMAT", "shell (the default) or launch.json", style);
  auto sources = launch::Sources::loader_or_cupti;
  add_source_flag(flags, sources);
  if (!flags.parse(arguments)) return exit_code::success;
  if (style != "shell" && style != "launch.json")
    throw Error(format("--format: '{}' is neither shell nor launch.json", style));
  if (path.empty() || path == "-") throw Error("env needs -o TRACE, the file to record to");

  OutputFile file(path);
  if (!is_regular_file(path)) throw Error(format("{} is not a regular file", path));
  // The program will not run under whatever records this shell.
  launch::Environment environment = launch::Environment::inherited();
  for (const std::string_view name : variable::trace_files) environment.unset(name);
  const launch::ProbeSetup probe = launch::plan_probe(environment, real_path(path), sources);
  trace::Recording recording(&file);
  recording.add(trace::Header{.version = trace_format_version,
                              .tool = JITPROBE_VERSION,
                              .external = true,
                              .sources = probe.sources});
  for (const auto& [source, reason] : probe.left_out) {
    recording.add(trace::Blind{0, source, reason});
    if (source != trace::Source::cupti || probe.sources != "loader") tell(reason);
  }
  file.check();
  // An earlier run may have left the flag for lost records.
  if (struct stat status{}; stat(path.c_str(), &status) == 0)
    chmod(path.c_str(), status.st_mode & 0666);

  print(style == "shell" ? report::as_shell_exports(probe.variables)
                         : report::as_launch_json(probe.variables));
  return exit_code::success;
}

}  // namespace jitprobe::cli
