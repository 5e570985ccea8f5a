#include "commands/report/breakdown.h"

#include <algorithm>

#include "commands/report/ranks.h"
#include "cuda/image/vendor.h"
#include "findings/job.h"
#include "support/text.h"
#include "support/views.h"
#include "trace/thresholds.h"

namespace jitprobe::commands::report {
namespace {

using namespace render;
using namespace analysis;
using Sentences = std::vector<std::string>;

bool matters(Nanos time, const Diagnosis& diagnosis) {
  return time >= std::max(threshold::worth_acting_on, diagnosis.total / 50);
}

std::string main_spending(const Phase& phase) {
  std::vector<std::string> parts;
  for (const Category row : all_categories) {
    if (is_requested_by_program(row) && phase.spent[row] > phase.time / 10)
      parts.push_back(format("{} {}", names_of(row).label, human_time(phase.spent[row])));
  }
  return join(parts, ", ");
}

}  // namespace

std::string describe_spread(const Diagnosis& diagnosis) {
  if (diagnosis.job) return describe_ranks(*diagnosis.job);
  // A helper that only looked at the driver has no start of its own.
  std::vector<CudaProcess> processes = diagnosis.processes;
  std::erase_if(processes, [](const CudaProcess& process) { return process.ready == Nanos{}; });
  if (processes.size() < 2) return "";
  const auto [first, last] = std::ranges::minmax_element(processes, {}, &CudaProcess::ready);
  const std::string name = last->rank.empty() ? format("pid {}", last->pid) : "rank " + last->rank;
  return format(
      "{} processes used CUDA. The first was ready after {}, and the last, {} ({}), after {}.",
      processes.size(), human_time(first->ready), base_name(last->executable), name,
      human_time(last->ready));
}

Sentences describe_own_time(const Diagnosis& diagnosis) {
  const ProgramSplit& own = diagnosis.program_split;
  const Nanos unseen = time_of(diagnosis.activities, ActivityKind::unknown);
  Sentences sentences;
  if (!diagnosis.is_sampled && matters(unseen, diagnosis) &&
      unseen * 2 > own.before_cuda + own.after_cuda) {
    // The bar of that name leaves out the imports and the driver's other calls.
    const bool is_bar = in_seconds(unseen) == in_seconds(own.before_cuda + own.after_cuda);
    const char* wider = is_bar ? "" : " with its imports and GPU calls";
    std::string text = format("Of its own time{}, {} is before its first CUDA call and {} after",
                              wider, human_time(own.before_cuda), human_time(own.after_cuda));
    if (diagnosis.processes.empty())
      text = format("Its own time{} is {}", wider, human_time(own.before_cuda));
    if (own.use)
      text +=
          format("; about {} is on the CPU, {} reading from disk and {} waiting",
                 human_time(own.use->cpu), human_time(own.use->disk), human_time(own.use->waiting));
    sentences.push_back(text + ".");
  }
  for (const Package& package : diagnosis.packages) {
    if (!package.initialising_module.empty())
      sentences.push_back(format(
          "Importing {} initialises CUDA. A child that is forked after that cannot use the GPU.",
          package.initialising_module));
  }
  return sentences;
}

Table phases_table(const Diagnosis& diagnosis) {
  constexpr size_t most_shown = 8;
  Table table{"NVTX phase", "began at", "took", "largest parts"};
  size_t left_out = 0;
  for (const Phase& phase : diagnosis.phases) {
    if (phase.at >= diagnosis.total || phase.time < diagnosis.total / 25) continue;
    if (table.rows.size() == most_shown) {
      ++left_out;
      continue;
    }
    table.rows.push_back(
        {branch_cell(format("{}{}{}{}", phase.domain, phase.domain.empty() ? "" : ": ",
                            phase.name.empty() ? "(no name)" : phase.name,
                            phase.count == 1 ? "" : format(" ({} times)", phase.count)),
                     static_cast<size_t>(phase.depth)),
         human_time(phase.at), human_time(phase.time) + (phase.unfinished ? ", not ended" : ""),
         main_spending(phase)});
  }
  if (left_out != 0) table.rows.push_back({format("and {} more", left_out)});
  return table;
}

Table build_table(const Diagnosis& diagnosis) {
  constexpr std::array stages{"cicc", "ptxas", host_compiler_stage};
  Table table{"seconds to compile", number_column("in all")};
  for (const char* stage : stages) table.columns.push_back(number_column(stage));
  table.most_shown = 8;
  for (const RuntimeCompile& step : diagnosis.build_steps) {
    Row& row = table.rows.emplace_back(Row{step.name, seconds_cell(in_seconds(step.time))});
    for (const char* stage : stages)
      row.emplace_back(step.stages.contains(stage) ? seconds_cell(in_seconds(step.stages.at(stage)))
                                                   : Cell());
  }
  return table;
}

Table processes_table(const Diagnosis& diagnosis) {
  Table table{"process", "program", "driver", "cache", "variables"};
  table.most_shown = 8;
  const auto add = [&table](const std::vector<CudaProcess>& processes, const std::string& rank) {
    for (const CudaProcess& process : processes)
      table.rows.push_back({format("{}pid {}", rank, process.pid), process.executable,
                            process.driver, process.cache, join(process.variables, " ")});
  };
  if (!diagnosis.job) add(diagnosis.processes, "");
  if (diagnosis.job) {
    for (const Rank& rank : diagnosis.job->ranks) add(rank.processes, name_of(rank) + ", ");
  }
  return table;
}

Table requests_table(const Diagnosis& diagnosis) {
  constexpr size_t most_shown = 4;
  Table table{"slow call", "made by", number_column("seconds"), "the time went to"};
  for (const Request& request : diagnosis.requests) {
    // That the first call of the CUDA runtime makes the context is no news.
    const bool is_usual = image::is_cuda_runtime(request.library) &&
                          (request.main_category == Category::library_load ||
                           request.main_category == Category::driver_init ||
                           request.main_category == Category::context);
    // Nor is it that a file asks the driver for its own code.
    const bool is_direct =
        image::is_libcuda(request.library) && request.caller == request.main_owner;
    if (table.rows.size() == most_shown || !matters(request.time, diagnosis) || is_usual ||
        is_direct)
      continue;
    table.rows.push_back(
        {request.api.empty() ? std::string(base_name(request.library)) : request.api,
         std::string(request.caller.empty() ? unknown_owner : base_name(request.caller)),
         in_seconds(request.time),
         format("{}{}{}", names_of(request.main_category).label,
                request.main_owner.empty() ? "" : " for ", base_name(request.main_owner))});
  }
  return table;
}

}  // namespace jitprobe::commands::report
