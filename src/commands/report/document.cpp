
#include "commands/report/activities.h"
#include "commands/report/breakdown.h"
#include "commands/report/causes.h"
#include "commands/report/container.h"
#include "commands/report/failure.h"
#include "commands/report/next_step.h"
#include "commands/report/ranks.h"
#include "commands/report/report.h"
#include "cuda/arch/names.h"
#include "findings/catalogue.h"
#include "findings/job.h"
#include "support/text.h"
#include "trace/signals.h"
#include "trace/thresholds.h"

namespace jitprobe::commands::report {
namespace {

using namespace render;
using namespace analysis;
using namespace std::chrono_literals;

bool is_only_a_build(const Diagnosis& diagnosis) {
  return !diagnosis.build_steps.empty() && diagnosis.jit == JitStatus::no_cuda;
}

// The blanks are for the program and the time.
std::string_view outcome_phrase(const Diagnosis& diagnosis) {
  const bool met_error = std::ranges::any_of(diagnosis.findings, [](const Finding& each) {
    return each.kind == Finding::Kind::failure && !type_of(each.id).is_outside_cuda;
  });
  if (has_finding(diagnosis.findings, FindingId::deadlock)) return "{} was in a deadlock after {}";
  if (has_finding(diagnosis.findings, FindingId::cpu_fallback))
    return diagnosis.outcome == StartOutcome::ready
               ? "{} did not get the GPU, and started without it in {}"
               : "{} did not get the GPU, and was still starting without it after {}";
  if (diagnosis.outcome == StartOutcome::ready && is_only_a_build(diagnosis))
    return "{} took {} to build";
  switch (diagnosis.outcome) {
    case StartOutcome::failed:
      if (met_error) return "{} failed: it met a CUDA error in its first {}";
      return diagnosis.job ? "{} failed in a rank; its slowest ran for {}" : "{} failed after {}";
    case StartOutcome::still_starting:
      return is_only_a_build(diagnosis) ? "{} was still building after {}"
                                        : "{} was still starting after {}";
    case StartOutcome::unknown:
      return "It is unknown whether {} became ready. Its start was followed for {}";
    default:
      return met_error ? "{} met a CUDA error, and was ready after {}" : "{} took {} to start";
  }
}

std::string summarise(const Diagnosis& diagnosis) {
  std::string program = diagnosis.program;
  if (diagnosis.job) program += format(" ({} ranks)", diagnosis.job->ranks.size());
  std::vector<std::string> gpus;
  gpus.reserve(diagnosis.gpus.size());
  for (const Gpu& gpu : diagnosis.gpus)
    gpus.push_back(format("{} ({})", gpu.name, cuda::sm_name(gpu.arch)));

  std::string text =
      format(fmt::runtime(outcome_phrase(diagnosis)), program, human_time(diagnosis.total));
  if (const auto& container = diagnosis.container; container && container->is_entered)
    text += container->is_pod() ? " in its pod" : " in its container";
  if (!gpus.empty() && !has_finding(diagnosis.findings, FindingId::cpu_fallback))
    text += " on " + listed(gpus);
  return text + '.';
}

bool leads_with_failure(const Diagnosis& diagnosis) {
  return has_failure(diagnosis.findings) || diagnosis.outcome == StartOutcome::failed;
}

// Only an avoidable finding has a sure saving. That of the others depends on the change.
std::string describe_saving(const Diagnosis& diagnosis, const Findings& shown) {
  std::vector<std::string> sure;
  Nanos last_sure{};
  bool has_others = false;
  size_t number = 0;
  for (const Finding& finding : shown) {
    if (is_minor(finding)) continue;
    ++number;
    if (finding.time == Nanos{}) continue;
    if (finding.kind == Finding::Kind::avoidable) {
      sure.push_back(std::to_string(number));
      last_sure = finding.time;
    } else if (finding.kind == Finding::Kind::cost) {
      if (number == 1 && finding.time > diagnosis.avoidable) {
        if (diagnosis.outcome != StartOutcome::ready) return "";
        return format("Fix 1 can save the most, up to {}.", human_time(finding.time));
      }
      has_others = true;
    }
  }
  if (sure.empty() || diagnosis.avoidable < threshold::worth_acting_on) return "";
  const char* more = has_others ? ", and the others may add to that" : "";
  if (sure.size() == 1)
    return format("Fix {} can save {}{}.", sure.front(),
                  human_time(std::min(last_sure, diagnosis.avoidable)), more);
  return format("Fixes {} together can save {}{}.", listed(sure), human_time(diagnosis.avoidable),
                more);
}

std::string describe_lead(const Diagnosis& diagnosis, const Findings& findings) {
  if (has_finding(diagnosis.findings, FindingId::cpu_fallback) ||
      has_finding(diagnosis.findings, FindingId::deadlock))
    return "";
  // A call of the driver's that was still running has been named already.
  const bool is_hang = diagnosis.last_activity &&
                       (diagnosis.still_running.empty() ||
                        names_of(diagnosis.last_activity->kind).category == Category::program);
  std::vector<std::string> sentences;
  if (diagnosis.outcome != StartOutcome::failed)
    sentences.push_back(is_hang ? describe_last_activity(diagnosis)
                                : describe_largest_activity(diagnosis));
  sentences.push_back(describe_saving(diagnosis, findings));
  std::erase(sentences, "");
  return join(sentences, " ");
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

std::string interruption_text(const Diagnosis& diagnosis) {
  if (diagnosis.unfinished)
    return format("--until came while it was {}, so this is not its whole start.",
                  diagnosis.unfinished->doing);
  const TargetEnd& target = diagnosis.target;
  const bool abrupt =
      target.timed_out || (target.signal && diagnosis.end_reason != StartupEnd::Reason::until);
  if (diagnosis.still_running.empty() && !abrupt) {
    if (target.status.value_or(0) == 0) return "";
    return format("It {}exited with status {}.",
                  diagnosis.outcome == StartOutcome::ready ? "later " : "",
                  trace::describe_status(*target.status));
  }
  std::string event = target.status ? "It exited" : "The trace ends";
  if (target.signal)
    event = format("It was ended by signal {} ({})", *target.signal,
                   trace::describe_signal(*target.signal));
  if (target.timed_out) event = "It timed out";
  if (diagnosis.still_running.empty() && (diagnosis.last_activity || diagnosis.failure))
    return event + ".";
  std::vector<std::string> running;
  running.reserve(diagnosis.still_running.size());
  for (const SpanSummary& summary : diagnosis.still_running)
    running.push_back(format("{} ({})", summary.description, human_time(summary.time)));
  return format("{} {}.", event,
                running.empty() ? "outside any library load or driver call that jitprobe watches"
                                : "while " + listed(running));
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

// Time outside CUDA may well be avoidable, though no rule knows how.
bool has_long_own_activity(const Diagnosis& diagnosis) {
  Nanos time{};
  for (const ActivityTotal& activity : diagnosis.activities) {
    if (names_of(activity.kind).category == Category::program) time += activity.time;
  }
  return time >= threshold::long_own_time;
}

// To a newcomer, "No JIT" would contradict a finding about another compiler.
bool has_other_compiles(const Diagnosis& diagnosis) {
  return time_of(diagnosis.activities, ActivityKind::framework_compile) > Nanos{} ||
         !std::ranges::all_of(diagnosis.runtime_compiles, &RuntimeCompile::is_query);
}

// A start without a fix may still be long, and its reader wants to know whether to look further.
std::string describe_small_gains(const Diagnosis& diagnosis) {
  const auto has_fix = [](const Finding& each) { return each.kind != Finding::Kind::needed; };
  if (!diagnosis.is_sampled || std::ranges::any_of(diagnosis.findings, has_fix) ||
      !has_long_own_activity(diagnosis))
    return "";
  const Nanos collecting = time_of(diagnosis.activities, ActivityKind::gc);
  if (collecting < std::max(threshold::worth_acting_on, diagnosis.total / 20))
    return diagnosis.findings.empty() ? " No fix is known for this start." : "";
  return format(
      " No large saving is known. A small one is the {} of garbage collection; for that, see "
      "jitprobe explain {}.",
      human_time(collecting), name_of(FindingId::slow_gc));
}

std::string verdict(const Diagnosis& diagnosis) {
  if (diagnosis.jit == JitStatus::unknown) return "Whether the driver compiled any PTX is unknown.";
  if (diagnosis.jit == JitStatus::seen || leads_with_failure(diagnosis) ||
      has_other_compiles(diagnosis))
    return "";
  if (diagnosis.jit == JitStatus::no_cuda) return "No CUDA call was seen.";
  if (diagnosis.outcome != StartOutcome::ready) return "No JIT so far.";
  if (diagnosis.complete && (!diagnosis.findings.empty() || !diagnosis.failed_children.empty() ||
                             has_long_own_activity(diagnosis)))
    return "No JIT. The driver had no GPU code to compile." + describe_small_gains(diagnosis);
  return diagnosis.complete ? "No JIT, nothing to fix." : "No JIT so far.";
}

}  // namespace

Document later_stalls_document(const Diagnosis& diagnosis) {
  return {{"", {headline("The program stalled after its start-up had been reported.")}},
          stalls_section(diagnosis),
          findings_section(diagnosis.findings)};
}

Document to_document(const Diagnosis& diagnosis, const std::string& trace_path) {
  using Role = Section::Role;
  using Tone = Paragraph::Tone;
  const bool is_ready = diagnosis.outcome == StartOutcome::ready;
  std::vector<std::string> warnings{interruption_text(diagnosis),
                                    diagnosis.complete ? "" : "This report is incomplete."};
  std::erase(warnings, "");
  // Above an error, the longest bar would look like its cause.
  const Section times{"Where the time went", {activity_bars(diagnosis)}, Role::summary};
  const Section findings = findings_section(diagnosis.findings, verdict(diagnosis));
  const bool has_failed = leads_with_failure(diagnosis);
  const auto in_detail_if_failed = [has_failed](Section section) {
    if (has_failed) section.role = Role::detail;
    return section;
  };
  const bool has_named_child = diagnosis.failure && !diagnosis.failure->process.empty() &&
                               diagnosis.failed_children.size() == 1;
  const bool has_usual_source = !diagnosis.sources.contains(trace::Source::cupti);
  // A framework's own NVTX ranges say the same as its stages, in its own jargon.
  const Section compile_stages = stages_section(diagnosis);
  const bool has_long_request = std::ranges::any_of(
      diagnosis.requests, [&](const Request& each) { return each.time >= diagnosis.total / 10; });
  return {
      {"",
       {headline(summarise(diagnosis)),
        Paragraph{join(warnings, " "),
                  is_ready && diagnosis.complete ? Tone::plain : Tone::warning},
        Paragraph{describe_lead(diagnosis, std::get<Findings>(findings.blocks.back()))},
        Paragraph{describe_spread(diagnosis)},
        Paragraph{has_named_child ? "" : join(diagnosis.failed_children, " ")}},
       Role::summary},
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
