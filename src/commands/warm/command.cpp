#include <unistd.h>

#include "commands/commands.h"
#include "commands/common/cure_reports.h"
#include "commands/common/outputs.h"
#include "commands/common/progress_bar.h"
#include "jitprobe/contract.h"
#include "os/environment.h"
#include "os/resources.h"
#include "record/collect/saved_trace.h"
#include "support/error.h"
#include "support/text.h"

namespace jitprobe::cli {
namespace {

cache::Place find_usable_cache(const std::string& chosen) {
  const auto environment = launch::Environment::inherited();
  cache::Place place = cache::find_place(environment.views(), chosen);
  const DriverSettings settings = read_driver_settings(environment.views());
  for (const std::string_view variable : {settings.disable_cache, settings.force_jit}) {
    if (chosen.empty() && !variable.empty())
      throw Error(
          format("with {} on, the program would not read the cache. Unset it, or name a cache with "
                 "--cache",
                 variable));
  }
  if (!place.problem.empty()) throw Error("the cache cannot be written. " + place.problem);
  return place;
}

}  // namespace

int warm_command(const Arguments& arguments) {
  warm::Sources sources;
  warm::Limits limits{usable_cores(), usable_memory() / 10 * 8};
  std::string trace_path;
  std::string folder;
  Outputs outputs(STDOUT_FILENO);
  Flags flags(
      "jitprobe warm [OPTIONS] PATH...",
      "Has the driver compile, on all cores, the PTX that these files and their libraries need on "
      "this GPU,\nso that their first start finds it in the cache. It runs none of them.");
  flags.operands(sources.paths);
  flags.option("--from", "TRACE", "Compile what this run used", trace_path);
  flags.flag("--all", "Also compile the spare PTX of libraries that have machine code",
             sources.all);
  flags.option("--cache", "DIR", "Fill this folder, not the cache that the variables name", folder);
  flags.option("-j,--jobs", "N", "Compiles at a time; by default one for each core",
               [&](const std::string& text) { limits.jobs = parse_count(text, 512); });
  flags.option("--memory", "SIZE", "Plan for this much; by default 80% of what is free",
               [&](const std::string& text) { limits.memory = parse_size(text); });
  outputs.add_flags(flags);
  if (!flags.parse(arguments)) return exit_code::success;
  if (sources.paths.empty() == trace_path.empty())
    throw Error("warm needs either files or --from TRACE");
  outputs.open(sources.paths.empty() ? Arguments{trace_path} : sources.paths);
  if (!trace_path.empty()) sources.trace = collect::open_saved_trace(trace_path);

  const warm::Warming warming = [&] {
    ProgressBar bar(outputs.is_quiet());
    return warm::warm_cache(sources, find_usable_cache(folder), limits,
                            [&bar](size_t done, size_t total) {
                              bar.show(static_cast<double>(done) / static_cast<double>(total),
                                       format("compiled {} of {}", done, counted(total, "module")));
                            });
  }();
  outputs.write(
      {.document = report::to_document(warming), .json = [&] { return report::to_json(warming); }});
  for (const auto& [path, message] : warming.selection.errors)
    tell(format("{}: {}", path, message));
  if (!warming.has_succeeded()) throw Error("not all of it is in the cache");
  return exit_code::success;
}

}  // namespace jitprobe::cli
