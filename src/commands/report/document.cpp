#include "commands/report/activities.h"
#include "commands/report/breakdown.h"
#include "commands/report/causes.h"
#include "commands/report/container.h"
#include "commands/report/failure.h"
#include "commands/report/next_step.h"
#include "commands/report/opening.h"
#include "commands/report/ranks.h"
#include "commands/report/report.h"
#include "findings/job.h"
#include "support/text.h"

namespace jitprobe::commands::report {
namespace {

using namespace render;
using namespace analysis;
using namespace std::chrono_literals;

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

Section ledger_section(const Diagnosis& diagnosis) {
  std::vector<LedgerRow> rows(diagnosis.ledger.begin(), diagnosis.ledger.end());
  std::erase_if(rows, [](const LedgerRow& row) {
    return row.time < 500us && row.category != Category::program;
  });
  std::ranges::stable_sort(rows, {}, [](const LedgerRow& row) {
    return std::tuple(row.category == Category::program, row.category == Category::jitprobe,
                      -row.time);
  });
  Bars bars{.total = diagnosis.total, .most_shown = 3};
  bool has_wider_row = false;
  for (const LedgerRow& row : rows) {
    std::string label(names_of(row.category).label);
    // The critical path leaves out other threads, and gives a load inside an import to that import.
    const Nanos on_path = time_of(diagnosis.activities, kind_of(row.category));
    if (row.category == Category::program) {
      label = "outside this work";
    } else if (in_seconds(on_path) != in_seconds(row.time)) {
      label += ", anywhere";
      has_wider_row = true;
    }
    bars.bars.push_back({label, row.time, main_owners(row), names_of(row.category).id});
  }
  const Paragraph key{has_wider_row ? "A row marked \"anywhere\" differs from its bar: it counts "
                                      "all threads, and work within imports."
                                    : "",
                      Paragraph::Tone::quiet};
  return {"The ledger of all threads", {bars, key}, Section::Role::detail};
}

Table owners_table(const Diagnosis& diagnosis) {
  constexpr size_t most_shown = 12;
  std::vector<std::pair<const OwnerShare*, Category>> shares;
  for (const LedgerRow& row : diagnosis.ledger) {
    for (const OwnerShare& share : row.owners) shares.emplace_back(&share, row.category);
  }
  std::ranges::stable_sort(shares, std::greater{},
                           [](const auto& share) { return share.first->time; });
  Table table{"file", "step", number_column("seconds")};
  for (const auto& [share, category] : shares) {
    if (table.rows.size() == most_shown || share->time < 500us) break;
    table.rows.push_back({share->owner, std::string(names_of(category).label),
                          format("{:.3f}", to_seconds(share->time))});
  }
  return table;
}

Section stalls_section(const Diagnosis& diagnosis) {
  constexpr size_t most_shown = 5;
  std::vector<SpanSummary> stalls = diagnosis.later_stalls;
  // What was running when the start was cut short is a part of it.
  if (diagnosis.outcome == StartOutcome::still_starting)
    std::erase_if(stalls, [&](const SpanSummary& stall) { return stall.at < diagnosis.total; });
  if (stalls.empty()) return {};
  const size_t count = stalls.size();
  std::ranges::stable_sort(stalls, std::greater{}, &SpanSummary::time);
  stalls.resize(std::min(count, most_shown));
  std::ranges::stable_sort(stalls, {}, &SpanSummary::at);
  Section section{"After start-up",
                  {Paragraph{count > most_shown
                                 ? format("The {} longest of {} later stalls:", most_shown, count)
                                 : "Later stalls:"}}};
  for (const SpanSummary& stall : stalls) {
    section.blocks.emplace_back(Paragraph{
        .text = format("at {}: {}{}{}, {}", human_time(stall.at), stall.description,
                       stall.api.empty() ? "" : " in ", stall.api, human_time(stall.time)),
        .lead = "  "});
  }
  return section;
}

std::string describe_sources(const std::set<trace::Source>& sources) {
  std::vector<std::string> names;
  if (sources.contains(trace::Source::loader)) names.emplace_back("the loader");
  if (sources.contains(trace::Source::cupti)) names.emplace_back("CUPTI");
  return names.empty() ? "" : format("Recorded through {}.", listed(names));
}

}  // namespace

Document later_stalls_document(const Diagnosis& diagnosis) {
  return {{"", {headline("The program stalled after its start-up had been reported.")}},
          stalls_section(diagnosis),
          findings_section(diagnosis.findings)};
}

Document to_document(const Diagnosis& diagnosis, const std::string& trace_path) {
  using Role = Section::Role;
  // Above an error, the longest bar would look like its cause.
  const Section times{"Where the time went", {activity_bars(diagnosis)}, Role::summary};
  const Section findings = findings_section(diagnosis.findings, verdict_on_jit(diagnosis));
  const bool has_failed = leads_with_failure(diagnosis);
  const auto in_detail_if_failed = [has_failed](Section section) {
    if (has_failed) section.role = Role::detail;
    return section;
  };
  const bool has_usual_source = !diagnosis.sources.contains(trace::Source::cupti);
  // A framework's own NVTX ranges say the same as its stages, in its own jargon.
  const Section compile_stages = stages_section(diagnosis);
  const bool has_long_request = std::ranges::any_of(
      diagnosis.requests, [&](const Request& each) { return each.time >= diagnosis.total / 10; });
  return {
      opening_section(diagnosis, std::get<Findings>(findings.blocks.back())),
      failure_section(diagnosis),
      has_failed ? findings : times,
      container_section(diagnosis),
      in_detail_if_failed(steps_section(diagnosis)),
      in_detail_if_failed(imports_section(diagnosis)),
      compile_stages,
      native_calls_section(diagnosis),
      setup_calls_section(diagnosis),
      {"The build", {build_table(diagnosis)}},
      diagnosis.job ? ranks_section(*diagnosis.job) : Section(),
      {"By line", {diagnosis.is_sampled ? activities_table(diagnosis) : Table{}}, Role::detail},
      ledger_section(diagnosis),
      {"The program's own time", {Paragraph{join(describe_own_time(diagnosis), " ")}}},
      {"Phases",
       {phases_table(diagnosis)},
       compile_stages.blocks.empty() ? Role::extra : Role::detail},
      {"Slow calls", {requests_table(diagnosis)}, has_long_request ? Role::extra : Role::detail},
      {"The ledger, by file", {owners_table(diagnosis)}, Role::detail},
      has_failed ? times : findings,
      {"The rest of the run",
       {Paragraph{describe_rest_of_run(diagnosis)}},
       diagnosis.rest_of_run.time > diagnosis.total / 2 ? Role::body : Role::extra},
      stalls_section(diagnosis),
      has_failed ? Section() : caches_section(diagnosis),
      {"Processes that used CUDA", {processes_table(diagnosis)}, Role::detail},
      notes_section(diagnosis.notes),
      {"",
       {Paragraph{describe_sources(diagnosis.sources)}},
       has_usual_source ? Role::detail : Role::body},
      next_step(diagnosis, trace_path)};
}

}  // namespace jitprobe::commands::report
