#include "commands/report/next_step.h"

#include <cmath>

#include "commands/common/rerun.h"
#include "commands/report/ranks.h"
#include "findings/candidates.h"
#include "findings/catalogue.h"
#include "findings/job.h"
#include "support/text.h"
#include "trace/signals.h"

namespace jitprobe::commands::report {
namespace {

using namespace render;
using namespace analysis;

std::string whole_seconds(Nanos time) {
  return format("{}s", std::max(1L, std::lround(std::ceil(to_seconds(time)))));
}

Section explain_finding(const Finding& finding) {
  return next_section("apply the first fix and run your command again. For more on the cause",
                      format("jitprobe explain {}", name_of(finding.id)));
}

// Without these options and their values.
std::vector<std::string> without(std::vector<std::string> options,
                                 std::initializer_list<Text> names) {
  for (const Text name : names) {
    for (auto found = options.begin(); (found = std::ranges::find(options, name)) != options.end();)
      options.erase(found, found + 1 == options.end() ? found + 1 : found + 2);
  }
  return options;
}

struct Rerun {
  std::string purpose;
  std::vector<std::string> options;  // For another run of the same command.
};

Rerun choose_rerun(const Diagnosis& diagnosis, const Finding* first) {
  std::vector<std::string> options = diagnosis.run_options;
  const auto with = [&options](std::initializer_list<std::string> more) {
    options.insert(options.end(), more);
    return options;
  };
  const auto is_about_cache = [](const Finding& each) { return type_of(each.id).is_about_cache; };
  if (first != nullptr && first->is_hidden_by_cache && first->time < diagnosis.total / 10 &&
      std::ranges::none_of(diagnosis.findings, is_about_cache)) {
    options = without(options, {"--fail-on", "--budget"});
    std::erase(options, "--stop");
    options.insert(options.begin(), "compare");
    return {"measure a start with an empty cache", options};
  }
  // Without the limit, the next run may hang for good.
  if (diagnosis.target.timed_out && !has_failure(diagnosis.findings)) {
    options = without(options, {"--timeout"});
    with({"--timeout", whole_seconds(diagnosis.total * 3)});
  }
  if (first != nullptr && first->fix.makes_fatbin)
    return {"apply the first fix and measure again; name the .fatbin if you made one", options};
  if (first != nullptr && first->kind == Finding::Kind::failure)
    return {"apply the first fix and run it again", options};
  if (first != nullptr) return {"apply the first fix and measure again", options};
  if (diagnosis.target.timed_out) return {"give it longer", options};
  return {"see the whole start on a timeline", with({"--html", "start.html"})};
}

bool has_fix_to_try(const Diagnosis& diagnosis) {
  const bool has_started =
      diagnosis.outcome == StartOutcome::ready ||
      (diagnosis.outcome == StartOutcome::unknown && diagnosis.target.status == 0);
  return has_started && diagnosis.debugger.empty() && !has_failure(diagnosis.findings) &&
         !find_candidates(diagnosis).empty();
}

Section try_fixes(const Diagnosis& diagnosis) {
  Arguments options = without(diagnosis.run_options, {"--fail-on", "--budget"});
  std::erase(options, "--stop");
  options.insert(options.begin(), {"compare", "--fixes"});
  if (const auto line = command_to_rerun(options, diagnosis.command))
    return next_section("have jitprobe try the fixes, and measure what each saves", *line);
  return next_section("have jitprobe try the fixes, with this before your command",
                      format("jitprobe {} --", shell_command(options)));
}

Section after_unexplained_failure(const Diagnosis& diagnosis) {
  const Failure failure = diagnosis.failure.value_or(Failure());
  Arguments options = diagnosis.run_options;
  std::string purpose = failure.words.empty() && failure.exception.empty()
                            ? "mend what the program's own output reports, and run it again"
                            : "mend that error and run it again";
  if (trace::is_crash(failure.signal) && failure.is_last_sample &&
      std::ranges::count(options, "--crash-stack") == 0) {
    purpose = "find the function in which it crashes";
    options.emplace_back("--crash-stack");
    if (!command_to_rerun(options, diagnosis.command))
      return next_section(purpose + ", with this before your command",
                          format("jitprobe {} --", shell_command(options)));
  }
  if (const auto line = command_to_rerun(options, diagnosis.command))
    return next_section(purpose, *line);
  return next_section(purpose + ". For what jitprobe sees of a failure",
                      "jitprobe explain failure");
}

}  // namespace

Section next_step(const Diagnosis& diagnosis, const std::string& trace_path) {
  const auto found = std::ranges::find_if(diagnosis.findings, [](const Finding& finding) {
    return !finding.is_implied && !is_minor(finding) && finding.kind != Finding::Kind::needed;
  });
  const Finding* first = found == diagnosis.findings.end() ? nullptr : &*found;
  if (const std::optional<Job>& job = diagnosis.job) {
    const Rank& rank = *ranks_of_note(*job).front();
    if (first != nullptr && !job->lag && !rank.failed) return explain_finding(*first);
    return next_section(format("look at {} alone", name_of(rank)),
                        shell_command({"jitprobe", "report", rank.trace}));
  }
  if (diagnosis.unfinished) {
    Arguments options = without(diagnosis.run_options, {"--until"});
    std::erase(options, "--stop");
    options.insert(options.end(), {"--until", diagnosis.unfinished->better_until, "--stop"});
    const auto line = command_to_rerun(options, diagnosis.command);
    return next_section(line ? "measure until it can answer" : "measure again with these options",
                        line.value_or(shell_command(options)));
  }
  if (has_fix_to_try(diagnosis)) return try_fixes(diagnosis);
  if (first != nullptr && first->next)
    return next_section(first->next->purpose, first->next->command);
  if (first == nullptr && (diagnosis.outcome == StartOutcome::failed || diagnosis.failure))
    return after_unexplained_failure(diagnosis);
  if (first == nullptr && !trace_path.empty() && !diagnosis.target.timed_out) {
    return next_section("see the whole start on a timeline",
                        shell_command({"jitprobe", "report", trace_path, "--html", "start.html"}));
  }
  const Rerun step = choose_rerun(diagnosis, first);
  if (const auto line = command_to_rerun(step.options, diagnosis.command))
    return next_section(step.purpose, *line);
  // The user's shell has the long command in its history.
  if (first == nullptr)
    return next_section("add --html start.html for a timeline, or read what was measured",
                        "jitprobe explain start-up");
  return explain_finding(*first);
}

}  // namespace jitprobe::commands::report
