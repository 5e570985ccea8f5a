#include <cstring>

#include "commands/report/activities.h"
#include "commands/report/breakdown.h"
#include "commands/report/report.h"
#include "cuda/arch/names.h"
#include "findings/job.h"
#include "support/text.h"
#include "trace/thresholds.h"

namespace jitprobe::commands::report {
namespace {

using namespace render;
using namespace analysis;
using namespace std::chrono_literals;

// The blanks are for the program and the time.
std::string_view outcome_phrase(const Diagnosis& diagnosis) {
  const bool met_error = has_failure(diagnosis.findings);
  switch (diagnosis.outcome) {
    case StartOutcome::failed:
      if (met_error) return "{} failed: it met a CUDA error in its first {}";
      return diagnosis.job ? "{} failed in a rank; its slowest ran for {}" : "{} failed after {}";
    case StartOutcome::still_starting:
      return "{} was still starting after {}";
    case StartOutcome::unknown:
      return "It is unknown whether {} became ready. Its start was followed for {}";
    default:
      return met_error ? "{} met a CUDA error, and was ready after {}" : "{} took {} to start";
  }
}

std::string summarise(const Diagnosis& diagnosis) {
  std::string program = diagnosis.command.empty() ? "The program" : diagnosis.command.front();
  if (diagnosis.job) program += format(" ({} ranks)", diagnosis.job->ranks.size());
  std::vector<std::string> gpus;
  gpus.reserve(diagnosis.gpus.size());
  for (const Gpu& gpu : diagnosis.gpus)
    gpus.push_back(format("{} ({})", gpu.name, cuda::sm_name(gpu.arch)));

  std::string text =
      format(fmt::runtime(outcome_phrase(diagnosis)), program, human_time(diagnosis.total));
  if (!gpus.empty()) text += " on " + listed(gpus);
  if (diagnosis.avoidable >= threshold::worth_acting_on)
    text += format("; {} of it is avoidable", human_time(diagnosis.avoidable));
  const std::string lead = diagnosis.last_activity ? describe_last_activity(diagnosis)
                                                   : describe_largest_activity(diagnosis);
  return text + (lead.empty() || diagnosis.outcome == StartOutcome::failed ? "." : ". " + lead);
}

std::string main_owners(const LedgerRow& row) {
  constexpr size_t most_shown = 2;
  std::vector<std::string> names;
  for (const OwnerShare& share : row.owners) {
    if (names.size() == most_shown || share.time < std::max<Nanos>(row.time / 10, 10ms)) break;
    const bool is_all = share.time >= row.time / 100 * 95;
    names.push_back(std::string(base_name(share.owner)) +
                    (is_all ? "" : " " + human_time(share.time)));
  }
  return join(names, ", ");
}

Bars ledger_bars(const Diagnosis& diagnosis) {
  std::vector<LedgerRow> rows(diagnosis.ledger.begin(), diagnosis.ledger.end());
  std::erase_if(rows, [](const LedgerRow& row) {
    return row.time < 500us && row.category != Category::program;
  });
  std::ranges::stable_sort(rows, {}, [](const LedgerRow& row) {
    return std::tuple(row.category == Category::program, row.category == Category::jitprobe,
                      -row.time);
  });
  Bars bars{.total = diagnosis.total};
  for (const LedgerRow& row : rows)
    bars.bars.push_back({std::string(names_of(row.category).label), row.time, main_owners(row),
                         names_of(row.category).id});
  return bars;
}

Table owners_table(const Diagnosis& diagnosis) {
  constexpr size_t most_shown = 12;
  std::vector<std::pair<const OwnerShare*, Category>> shares;
  for (const LedgerRow& row : diagnosis.ledger) {
    for (const OwnerShare& share : row.owners) shares.emplace_back(&share, row.category);
  }
  std::ranges::stable_sort(shares, std::greater{},
                           [](const auto& share) { return share.first->time; });
  Table table{"owner", "category", number_column("seconds")};
  for (const auto& [share, category] : shares) {
    if (table.rows.size() == most_shown || share->time < 500us) break;
    table.rows.push_back({share->owner, std::string(names_of(category).label),
                          format("{:.3f}", to_seconds(share->time))});
  }
  return table;
}

Table processes_table(const Diagnosis& diagnosis) {
  Table table{"pid", "program", "driver", "cache", "variables"};
  for (const CudaProcess& process : diagnosis.processes)
    table.rows.push_back({std::to_string(process.pid), process.executable, process.driver,
                          process.cache, join(process.variables, " ")});
  return table;
}

Section ranks_section(const Diagnosis& diagnosis) {
  constexpr size_t most_shown = 16;
  Stacks stacks;
  std::vector<Rank> ranks = diagnosis.job ? diagnosis.job->ranks : std::vector<Rank>();
  std::ranges::stable_sort(ranks, std::greater{}, &Rank::total);
  ranks.resize(std::min(ranks.size(), most_shown));
  Table table{"rank", "mostly", number_column("seconds")};
  for (const Rank& rank : ranks) {
    const Category largest =
        std::ranges::max(all_categories, {}, [&rank](Category row) { return rank.ledger[row]; });
    table.rows.push_back({name_of(rank), std::string(names_of(largest).label),
                          format("{:.3f}", to_seconds(rank.total))});
    stacks.rows.emplace_back(name_of(rank), bars_by_category(rank.ledger, rank.total));
  }
  return {"The slowest ranks", {stacks, table}, Section::Role::detail};
}

std::string interruption_text(const Diagnosis& diagnosis) {
  const TargetEnd& target = diagnosis.target;
  const bool abrupt =
      target.timed_out || (target.signal && diagnosis.end_reason != StartupEnd::Reason::until);
  if (diagnosis.still_running.empty() && !abrupt) {
    if (target.status.value_or(0) == 0) return "";
    return format("It {}exited with status {}.",
                  diagnosis.outcome == StartOutcome::ready ? "later " : "", *target.status);
  }
  std::string event = target.status ? "It exited" : "The trace ends";
  if (target.signal)
    event = format("It was ended by signal {} ({})", *target.signal, strsignal(*target.signal));
  if (target.timed_out) event = "It timed out";
  if (diagnosis.still_running.empty() && diagnosis.last_activity) return event + ".";
  std::vector<std::string> running;
  running.reserve(diagnosis.still_running.size());
  for (const SpanSummary& summary : diagnosis.still_running)
    running.push_back(format("{} ({})", summary.description, human_time(summary.time)));
  return format("{} {}.", event,
                running.empty() ? "outside any library load or driver call that jitprobe watches"
                                : "while " + listed(running));
}

Section stalls_section(std::vector<SpanSummary> stalls) {
  constexpr size_t most_shown = 5;
  if (stalls.empty()) return {};
  const size_t count = stalls.size();
  std::ranges::stable_sort(stalls, std::greater{}, &SpanSummary::time);
  stalls.resize(std::min(count, most_shown));
  std::ranges::stable_sort(stalls, {}, &SpanSummary::at);
  Section section{"After start-up",
                  {Paragraph{count > most_shown ? format("The longest of {} later stalls:", count)
                                                : "Later stalls:"}}};
  for (const SpanSummary& stall : stalls) {
    section.blocks.emplace_back(Paragraph{
        .text = format("at {}: {}{}{}, {}", human_time(stall.at), stall.description,
                       stall.api.empty() ? "" : " in ", stall.api, human_time(stall.time)),
        .lead = "  "});
  }
  return section;
}

std::string describe_sources(std::vector<std::string> sources) {
  for (std::string& source : sources) source = source == "cupti" ? "CUPTI" : "the loader";
  return sources.empty() ? "" : format("Recorded through {}.", listed(sources));
}

// Time outside CUDA may well be avoidable, though no rule knows how.
bool has_long_own_activity(const Diagnosis& diagnosis) {
  Nanos time{};
  for (const ActivityTotal& activity : diagnosis.activities) {
    if (names_of(activity.kind).category == Category::program) time += activity.time;
  }
  return time >= 1s;
}

std::string verdict(const Diagnosis& diagnosis) {
  if (diagnosis.jit == JitStatus::unknown) return "Whether the driver compiled any PTX is unknown.";
  if (diagnosis.jit == JitStatus::seen || has_failure(diagnosis.findings)) return "";
  if (diagnosis.jit == JitStatus::no_cuda) return "No CUDA call was seen.";
  if (diagnosis.outcome != StartOutcome::ready) return "No JIT so far.";
  if (diagnosis.complete && (!diagnosis.findings.empty() || !diagnosis.failed_children.empty() ||
                             has_long_own_activity(diagnosis)))
    return diagnosis.runtime_compiles.empty() ? "No JIT." : "No JIT by the driver.";
  return diagnosis.complete ? "No JIT, nothing to fix." : "No JIT so far.";
}

}  // namespace

Document later_stalls_document(const Diagnosis& diagnosis) {
  return {{"", {headline("The program stalled after its start-up had been reported.")}},
          stalls_section(diagnosis.later_stalls),
          findings_section(diagnosis.findings)};
}

Document to_document(const Diagnosis& diagnosis) {
  using Role = Section::Role;
  std::vector<std::string> notes = diagnosis.notes;
  for (const Finding& finding : diagnosis.findings)
    std::erase_if(notes, [&](const std::string& note) { return contains(finding.evidence, note); });
  return {
      {"",
       {headline(summarise(diagnosis)), Paragraph{join(describe_spread(diagnosis), " ")},
        Paragraph{interruption_text(diagnosis)}, Paragraph{join(diagnosis.failed_children, " ")}},
       Role::summary},
      {"Where the time went",
       {diagnosis.is_sampled ? activity_bars(diagnosis) : ledger_bars(diagnosis),
        Paragraph{describe_rest_of_run(diagnosis)}}},
      {"By line", {diagnosis.is_sampled ? activities_table(diagnosis) : Table{}}, Role::detail},
      {"The ledger of all threads",
       {diagnosis.is_sampled ? ledger_bars(diagnosis) : Bars()},
       Role::detail},
      {"The program's own time", {Paragraph{join(describe_own_time(diagnosis), " ")}}},
      {"Phases", {phases_table(diagnosis)}},
      {"Who asked", {requests_table(diagnosis)}},
      {"By owner", {owners_table(diagnosis)}, Role::detail},
      ranks_section(diagnosis),
      findings_section(diagnosis.findings, verdict(diagnosis)),
      stalls_section(diagnosis.later_stalls),
      {"Processes that used CUDA", {processes_table(diagnosis)}, Role::detail},
      {"",
       {Paragraph{diagnosis.complete ? "" : "This report is incomplete.",
                  Paragraph::Tone::warning}},
       Role::summary},
      notes_section(notes),
      {"", {Paragraph{describe_sources(diagnosis.sources)}}}};
}

}  // namespace jitprobe::commands::report
