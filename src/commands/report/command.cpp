#include "commands/common/command.h"

#include <deque>
#include <future>
#include <set>
#include <variant>

#include "commands/common/rerun.h"
#include "commands/report/ranks.h"
#include "commands/report/start_output.h"
#include "findings/job.h"
#include "jitprobe/contract.h"
#include "os/descriptor.h"
#include "os/files.h"
#include "os/machine.h"
#include "os/output_file.h"
#include "record/collect/saved_trace.h"
#include "record/container/pod_history.h"
#include "render/chart.h"
#include "support/error.h"
#include "support/text.h"
#include "trace/reader.h"
#include "trace/redaction.h"

namespace jitprobe::commands::report {
namespace {

// A trace of `jitprobe env` is returned as it is, since completing it may fork.
using Diagnosed = std::variant<analysis::Diagnosis, trace::Trace>;

Diagnosed diagnose_file(const std::string& path) {
  trace::Trace trace = trace::read_trace_file(path);
  return trace.header.external ? Diagnosed(std::move(trace)) : analysis::diagnose(trace);
}

analysis::Diagnosis diagnose_job(const Arguments& paths) {
  std::set<std::string> files;
  for (const std::string& path : paths) {
    // A trace that is named twice would look like two ranks that compile the same code.
    if (!files.insert(os::real_path(path)).second) throw Error(format("{} is named twice", path));
  }
  const size_t at_once = std::min<size_t>(os::usable_cores(), 8) + 1;
  analysis::JobMerger merger;
  std::deque<std::future<Diagnosed>> running;
  for (size_t started = 0, merged = 0; merged < paths.size(); ++merged) {
    while (started < paths.size() && running.size() < at_once)
      running.push_back(std::async(diagnose_file, paths[started++]));
    Diagnosed next = running.front().get();
    running.pop_front();
    if (const auto* saved = std::get_if<trace::Trace>(&next)) {
      for (const auto& other : running) other.wait();
      next = analysis::diagnose(collect::complete_last_launch(*saved, paths[merged]));
    }
    merger.add(paths[merged], std::get<analysis::Diagnosis>(std::move(next)));
  }
  return std::move(merger).finish();
}

bool present_job(const Arguments& paths, StartOutput& output) {
  const analysis::Diagnosis diagnosis = diagnose_job(paths);
  return output.present(diagnosis, [&diagnosis] {
    std::vector<render::Chart> charts;
    for (const analysis::Rank* rank : ranks_of_note(*diagnosis.job)) {
      // A pipe cannot be read a second time.
      if (os::is_regular_file(rank->trace))
        charts.push_back(render::chart_of(collect::open_saved_trace(rank->trace), name_of(*rank)));
    }
    return charts;
  });
}

struct Options {
  explicit Options(Flags& flags) {
    flags.operands(paths);
    flags.option("-o,--output", "TRACE", "With --redact, also save the redacted trace", copy_path);
    flags.option("--kubectl", "FILE",
                 "Add the pod's scheduling and pull, from kubectl's JSON of it and its events",
                 [this](const std::string& path) { kubectl_paths.push_back(path); });
    output.add_flags(flags);
  }

  int execute() {
    users_shell = Shell::posix;  // Until a trace says otherwise.
    if (paths.empty())
      throw Error("report needs a trace. Record one with: jitprobe -o TRACE -- COMMAND");
    if (output.redacts && paths.size() != 1) throw Error("--redact takes one trace at a time");
    if (!copy_path.empty() && !output.redacts)
      throw Error("-o saves a redacted copy, so it needs --redact");
    if (!kubectl_paths.empty() && paths.size() != 1)
      throw Error("--kubectl takes one trace at a time");
    Arguments taken = paths;
    taken.insert(taken.end(), kubectl_paths.begin(), kubectl_paths.end());
    std::optional<os::OutputFile> copy;
    if (!copy_path.empty()) {
      copy.emplace(copy_path);
      refuse_to_overwrite("-o", copy_path, taken);
      taken.push_back(copy_path);
    }
    output.outputs.open(taken);
    if (paths.size() != 1)
      return present_job(paths, output) ? exit_code::gate_tripped : exit_code::success;
    trace::Trace trace = collect::open_saved_trace(paths.front());
    advise_for_machine_of(trace.header);
    if (!kubectl_paths.empty()) trace = container::with_pod_history(trace, kubectl_paths);
    if (copy) {
      copy->write(trace::redacted_lines(trace));
      copy->check();
    }
    output.trace_path = trace.path;
    const bool tripped = output.present(trace);
    return tripped ? exit_code::gate_tripped : exit_code::success;
  }

  Arguments paths;
  Arguments kubectl_paths;
  std::string copy_path;
  StartOutput output{os::standard_output};
};

}  // namespace

extern const Command definition{
    .name = "report",
    .summary = "Explain the start in a saved trace, or in those of many ranks",
    .usage = "jitprobe report [OPTIONS] TRACE...",
    .description =
        "Reports on a saved trace, or on those of a job's ranks together. Needs neither a "
        "GPU nor the program.",
    .define = define_with<Options>};

}  // namespace jitprobe::commands::report
