#include "commands/common/command.h"

#include "commands/common/flags.h"
#include "commands/common/outputs.h"
#include "commands/warm/places.h"
#include "commands/warm/pool.h"
#include "commands/warm/report.h"
#include "commands/warm/warm_cache.h"
#include "jitprobe/contract.h"
#include "os/descriptor.h"
#include "os/machine.h"
#include "record/collect/saved_trace.h"
#include "support/error.h"
#include "support/text.h"

namespace jitprobe::commands::warm {
namespace {

// The first cache is the one that the report describes.
void add_result(WarmResult& whole, const WarmResult& other) {
  std::ranges::copy(other.selection.images, std::back_inserter(whole.selection.images));
  whole.selection.notes.push_back(
      format("The numbers include a further cache, {}.", other.cache.folder));
  whole.needed_limit = std::max(whole.needed_limit, other.needed_limit);
  whole.time += other.time;
}

struct Options {
  explicit Options(Flags& flags) {
    flags.operands(sources.paths);
    flags.option("--from", "TRACE", "Compile what this run used", trace_path);
    flags.flag("--all", "Also compile the spare PTX of libraries that have machine code",
               sources.all);
    flags.option("--cache", "DIR", "Fill this folder, not the cache that the variables name",
                 folder);
    flags.option("-j,--jobs", "N", "Compiles at a time; by default one for each core",
                 [&](const std::string& text) { limits.jobs = parse_count(text, 512); });
    flags.option("--memory", "SIZE", "Plan for this much; by default 80% of what is free",
                 [&](const std::string& text) { limits.memory = parse_size(text); });
    outputs.add_flags(flags);
  }

  int execute() {
    if (sources.paths.empty() == trace_path.empty())
      throw Error("warm needs either files or --from TRACE");
    outputs.open(sources.paths.empty() ? Arguments{trace_path} : sources.paths);
    if (!trace_path.empty()) sources.trace = collect::open_trace_of_this_machine(trace_path);

    const WarmResult warmed = [&] {
      ProgressBar bar(outputs.is_quiet());
      const std::vector<cache::Location> places = find_caches_to_fill(folder, sources.trace);
      WarmResult whole = warm_cache(sources, places.front(), limits, bar);
      for (size_t index = 1; index < places.size(); ++index)
        add_result(whole, warm_cache(sources, places[index], limits, bar));
      return whole;
    }();
    outputs.write({.document = to_document(warmed), .json = [&] { return to_json(warmed); }});
    for (const auto& [path, message] : warmed.selection.errors)
      tell(format("{}: {}", path, message));
    if (!warmed.has_succeeded()) throw Error("not all of it is in the cache");
    return exit_code::success;
  }

  Sources sources;
  Limits limits{os::usable_cores(), os::usable_memory() / 10 * 8};
  std::string trace_path;
  std::string folder;
  Outputs outputs{os::standard_output};
};

}  // namespace

extern const Command definition{
    .name = "warm",
    .summary = "Compile a program's PTX on all cores, ahead of its first start",
    .usage = "jitprobe warm [OPTIONS] PATH...",
    .description =
        "Has the driver compile, on all cores, the PTX that these files and their libraries need "
        "on "
        "this GPU,\nso that their first start finds it in the cache. It runs none of them.",
    .define = define_with<Options>};

}  // namespace jitprobe::commands::warm
