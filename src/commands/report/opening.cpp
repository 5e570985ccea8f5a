#include "commands/report/opening.h"

#include "commands/report/activities.h"
#include "commands/report/breakdown.h"
#include "cuda/arch/names.h"
#include "findings/catalogue.h"
#include "support/text.h"
#include "trace/signals.h"
#include "trace/thresholds.h"

namespace jitprobe::commands::report {
namespace {

using namespace render;
using namespace analysis;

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

}  // namespace

bool leads_with_failure(const Diagnosis& diagnosis) {
  return has_failure(diagnosis.findings) || diagnosis.outcome == StartOutcome::failed;
}

Section opening_section(const Diagnosis& diagnosis, const Findings& shown) {
  using Tone = Paragraph::Tone;
  const bool is_well = diagnosis.outcome == StartOutcome::ready && diagnosis.complete;
  std::vector<std::string> warnings{interruption_text(diagnosis),
                                    diagnosis.complete ? "" : "This report is incomplete."};
  std::erase(warnings, "");
  const bool has_named_child = diagnosis.failure && !diagnosis.failure->process.empty() &&
                               diagnosis.failed_children.size() == 1;
  return {"",
          {headline(summarise(diagnosis)),
           Paragraph{join(warnings, " "), is_well ? Tone::plain : Tone::warning},
           Paragraph{describe_lead(diagnosis, shown)}, Paragraph{describe_spread(diagnosis)},
           Paragraph{has_named_child ? "" : join(diagnosis.failed_children, " ")}},
          Section::Role::summary};
}

std::string verdict_on_jit(const Diagnosis& diagnosis) {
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

}  // namespace jitprobe::commands::report
