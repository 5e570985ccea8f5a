#include "commands/report/breakdown.h"

#include <algorithm>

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

Sentences describe_job(const Job& job) {
  const Rank& slowest = job.ranks[job.slowest];
  Sentences sentences{format("The fastest took {}, the median {}, and the slowest, {}, {}.",
                             human_time(job.fastest_total), human_time(job.median_total),
                             name_of(slowest), human_time(slowest.total))};
  if (job.straggles_in) {
    const Category row = *job.straggles_in;
    sentences.push_back(format("It lost most in \"{}\": {}, against a median of {}.",
                               names_of(row).label, human_time(slowest.ledger[row]),
                               human_time(job.median_ledger[row])));
  }
  const auto is_bad = [](const Rank& rank) { return rank.failed || !rank.complete; };
  if (const auto bad = std::ranges::count_if(job.ranks, is_bad)) {
    sentences.push_back(format("Failed or incomplete: {}, first {}.",
                               counted(static_cast<uint64_t>(bad), "rank"),
                               name_of(*std::ranges::find_if(job.ranks, is_bad))));
  }
  sentences.push_back(job.awaited
                          ? format("It was waiting for {}, whose activities are those below.",
                                   name_of(job.ranks[*job.awaited]))
                          : "The times below are those of the slowest.");
  return sentences;
}

std::string describe_imports(const Diagnosis& diagnosis) {
  constexpr size_t most_named = 4;
  const OwnTime& own = diagnosis.own_time;
  Nanos libraries{};
  std::vector<std::string> names;
  for (const Package& package : own.packages) {
    libraries += package.libraries;
    const Nanos time = package.importing + package.libraries;
    if (names.size() < most_named && matters(time, diagnosis))
      names.push_back(format("{} {}", package.name, human_time(time)));
  }
  if (!matters(own.importing + libraries, diagnosis)) return "";
  std::string text =
      format("Python imports take {} of the program's own time", human_time(own.importing));
  if (libraries >= threshold::later_stall)
    text += format(" and {} of library loads", human_time(libraries));
  return format("{}{}{}.", text, names.empty() ? "" : ": ", join(names, ", "));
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

Sentences describe_spread(const Diagnosis& diagnosis) {
  if (diagnosis.job) return describe_job(*diagnosis.job);
  if (diagnosis.processes.size() < 2) return {};
  const auto [first, last] =
      std::ranges::minmax_element(diagnosis.processes, {}, &CudaProcess::ready);
  const std::string name = last->rank.empty() ? format("pid {}", last->pid) : "rank " + last->rank;
  return {format(
      "{} processes used CUDA. The first was ready after {}, and the last, {} ({}), after {}.",
      diagnosis.processes.size(), human_time(first->ready), base_name(last->executable), name,
      human_time(last->ready))};
}

Sentences describe_own_time(const Diagnosis& diagnosis) {
  const OwnTime& own = diagnosis.own_time;
  Sentences sentences{diagnosis.is_sampled ? "" : describe_imports(diagnosis)};
  if (!diagnosis.is_sampled && matters(own.before_cuda + own.after_cuda, diagnosis)) {
    std::string text = format("Of its own time, {} is before its first CUDA call and {} after",
                              human_time(own.before_cuda), human_time(own.after_cuda));
    if (diagnosis.processes.empty())
      text = format("Its own time is {}", human_time(own.before_cuda));
    if (own.use)
      text +=
          format("; about {} is on the CPU, {} reading from disk and {} waiting",
                 human_time(own.use->cpu), human_time(own.use->disk), human_time(own.use->waiting));
    sentences.push_back(text + ".");
  }
  for (const Package& package : own.packages) {
    if (!package.initialising_module.empty())
      sentences.push_back(format("Importing {} initialises CUDA.", package.initialising_module));
  }
  std::erase(sentences, "");
  return sentences;
}

Table phases_table(const Diagnosis& diagnosis) {
  constexpr size_t most_shown = 8;
  Table table{"NVTX phase", "at", "took", "of which"};
  size_t left_out = 0;
  for (const Phase& phase : diagnosis.phases) {
    if (phase.at >= diagnosis.total || phase.time < diagnosis.total / 25) continue;
    if (table.rows.size() == most_shown) {
      ++left_out;
      continue;
    }
    table.rows.push_back(
        {format("{:{}}{}{}{}{}", "", phase.depth * 2, phase.domain,
                phase.domain.empty() ? "" : ": ", phase.name.empty() ? "(no name)" : phase.name,
                phase.count == 1 ? "" : format(" ({} times)", phase.count)),
         human_time(phase.at), human_time(phase.time) + (phase.unfinished ? ", not ended" : ""),
         main_spending(phase)});
  }
  if (left_out != 0) table.rows.push_back({format("and {} more", left_out)});
  return table;
}

Table requests_table(const Diagnosis& diagnosis) {
  constexpr size_t most_shown = 4;
  Table table{"asked for through", "by", "took", "mostly"};
  for (const Request& request : diagnosis.requests) {
    // That the first call of the CUDA runtime makes the context is no news.
    const bool is_usual = base_name(request.library).starts_with("libcudart") &&
                          (request.main_category == Category::library_load ||
                           request.main_category == Category::driver_init ||
                           request.main_category == Category::context);
    // Nor is it that a file asks the driver for its own code.
    const bool is_direct = base_name(request.library).starts_with("libcuda.so") &&
                           request.caller == request.main_owner;
    if (table.rows.size() == most_shown || !matters(request.time, diagnosis) || is_usual ||
        is_direct)
      continue;
    table.rows.push_back(
        {request.api.empty() ? std::string(base_name(request.library)) : request.api,
         std::string(request.caller.empty() ? unknown_owner : base_name(request.caller)),
         human_time(request.time),
         format("{}{}{}", names_of(request.main_category).label,
                request.main_owner.empty() ? "" : ", ", base_name(request.main_owner))});
  }
  return table;
}

}  // namespace jitprobe::commands::report
