#include <unistd.h>

#include <deque>
#include <future>
#include <set>

#include "analysis/job.h"
#include "cli/commands.h"
#include "cli/diagnosis_output.h"
#include "collect/saved_trace.h"
#include "jitprobe/contract.h"
#include "support/error.h"
#include "support/files.h"
#include "support/resources.h"
#include "support/text.h"

namespace jitprobe::cli {
namespace {

analysis::Diagnosis diagnose_file(const std::string& path) {
  return analysis::diagnose(collect::open_saved_trace(path));
}

analysis::Diagnosis diagnose_job(const Arguments& paths) {
  std::set<std::string> files;
  for (const std::string& path : paths) {
    // It would look like two ranks that compile the same.
    if (!files.insert(real_path(path)).second) throw Error(format("{} is named twice", path));
  }
  const size_t at_once = std::min<size_t>(usable_cores(), 8) + 1;
  analysis::JobMerger merger;
  std::deque<std::future<analysis::Diagnosis>> running;
  for (size_t started = 0, merged = 0; merged < paths.size(); ++merged) {
    while (started < paths.size() && running.size() < at_once)
      running.push_back(std::async(diagnose_file, paths[started++]));
    merger.add(paths[merged], running.front().get());
    running.pop_front();
  }
  return std::move(merger).finish();
}

bool present_job(const Arguments& paths, DiagnosisOutput& output) {
  const analysis::Diagnosis diagnosis = diagnose_job(paths);
  const analysis::Rank& slowest = diagnosis.job->ranks[diagnosis.job->slowest];
  return output.present(diagnosis, [&slowest] {
    // A pipe cannot be read a second time.
    if (!is_regular_file(slowest.trace)) return std::vector<analysis::Chart>();
    return std::vector{
        analysis::chart_of(collect::open_saved_trace(slowest.trace), name_of(slowest))};
  });
}

}  // namespace

int report_command(const Arguments& arguments) {
  Arguments paths;
  Flags flags("jitprobe report [OPTIONS] TRACE...",
              "Reports on a saved trace, or on those of a job's ranks together. Needs neither a "
              "GPU nor the program.");
  flags.operands(paths);
  DiagnosisOutput output(flags, STDOUT_FILENO);
  if (!flags.parse(arguments)) return exit_code::success;
  if (paths.empty())
    throw Error("report needs a trace. Record one with: jitprobe -o TRACE -- COMMAND");
  output.outputs.open(paths);
  const bool tripped = paths.size() == 1 ? output.present(collect::open_saved_trace(paths.front()))
                                         : present_job(paths, output);
  return tripped ? exit_code::gate_tripped : exit_code::success;
}

}  // namespace jitprobe::cli
