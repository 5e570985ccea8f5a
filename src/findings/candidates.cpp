#include "findings/candidates.h"

#include "findings/host/slow_gc.h"
#include "support/text.h"
#include "trace/thresholds.h"

namespace jitprobe::analysis {
namespace {

bool is_worth_a_trial(const Finding& finding, const Diagnosis& start) {
  // Without a recording, as on Windows, no finding has a time.
  return finding.kind != Finding::Kind::failure &&
         (start.activities.empty() || finding.total_time() >= threshold::gain_in(start.total));
}

const std::vector<std::string>& program_words(const Diagnosis& start) {
  return start.container ? start.container->program : start.command;
}

// A script that only uses the launcher's package would take its flags for its own operands.
bool runs_launcher(const Diagnosis& start, const std::string& launcher) {
  return std::ranges::any_of(program_words(start), [&](Text word) {
    return base_name(word) == launcher ||
           (word.starts_with(launcher + '.') && !word.ends_with(".py"));
  });
}

// False if there is no way to try it.
bool narrow_to_trial(Fix& fix, const Diagnosis& start) {
  const Overlay& overlay = fix.overlay;
  // A container's files are not this machine's to bake.
  if (!fix.bake_command.empty() && !fix.makes_fatbin && !start.container) {
    fix = {
        .advice = "add machine code for this GPU to the file. This keeps the original beside it:",
        .commands = {fix.bake_command},
        .risk = "an update of that file undoes it.",
        .bake_command = fix.bake_command};
    return true;
  }
  const bool can_be_tried = !fix.variables.empty() || !overlay.hidden.empty() ||
                            (!overlay.python.empty() && start.runs_python) ||
                            (!overlay.arguments.empty() && runs_launcher(start, overlay.launcher));
  fix = {.advice = overlay.advice.empty() ? fix.advice : overlay.advice,
         .commands = overlay.advice.empty() ? fix.commands : overlay.commands,
         .risk = fix.risk,
         .variables = fix.variables,
         .overlay = overlay};
  return can_be_tried && (!fix.commands.empty() || start.container);
}

// Once other changes have shortened the start, less time than its finding needs is worth a trial.
void add_collector(const Diagnosis& start, std::vector<Candidate>& candidates) {
  const Nanos time = time_of(start.activities, ActivityKind::gc);
  if (has_finding(start.findings, FindingId::slow_gc) || time < 2 * threshold::gain_in(start.total))
    return;
  const bool has_script =
      std::ranges::any_of(program_words(start), [](Text word) { return word.ends_with(".py"); });
  candidates.push_back({.id = FindingId::slow_gc,
                        .title = slow_gc_title,
                        .fix = advise_collecting_less(has_script),
                        .time = time});
  if (start.container) restate_for(*start.container, candidates.back().fix);
}

}  // namespace

std::vector<Candidate> find_candidates(const Diagnosis& start, bool has_changes) {
  std::vector<Candidate> candidates;
  for (Finding finding : start.findings) {
    const auto has_same_fix = [&](const Candidate& other) {
      return lines_of(other) == lines_of(finding);
    };
    if (is_worth_a_trial(finding, start) && narrow_to_trial(finding.fix, start) &&
        std::ranges::none_of(candidates, has_same_fix))
      candidates.push_back(std::move(finding));
  }
  if (has_changes) add_collector(start, candidates);
  std::ranges::stable_sort(candidates, {}, is_bake);
  return candidates;
}

const Finding* find_cacheable_cost(const Diagnosis& start) {
  using enum FindingId;
  const auto found = std::ranges::find_if(start.findings, [&](const Finding& finding) {
    return (finding.id == cache_cold || finding.id == framework_cache ||
            finding.id == runtime_compiler) &&
           is_worth_a_trial(finding, start);
  });
  return found == start.findings.end() ? nullptr : &*found;
}

}  // namespace jitprobe::analysis
