// fixes/ is `compare --fixes`. search.h tries each candidate on the workbench, which lays it over
// the unedited program, and judgement.h says from the times whether it helped. The result is this
// plan.
#pragma once

#include "commands/compare/fixes/judgement.h"
#include "findings/candidates.h"

namespace jitprobe::commands::compare {

struct PlanStep {
  analysis::Candidate change;
  Timing before;                    // With the steps before this one,
  Timing after;                     // and with this one too.
  bool is_for_first_start = false;  // It was measured with empty caches.
  std::vector<std::string> lines;   // The user's, which the change has to go into.

  Nanos saving() const { return before.start - after.start; }
};

struct Rejection {
  analysis::Candidate change;
  Outcome outcome{};
  std::string detail;
};

struct BeforeAndAfter {
  Timing before;
  Timing after;
};

struct Plan {
  std::string program;
  std::vector<std::string> options;  // With which `run` measures the same start.
  std::string problem;               // Why the program could not be measured as it is.
  std::vector<PlanStep> steps;
  std::vector<Rejection> rejected;
  std::vector<analysis::Candidate> untried;  // For want of time.

  // From the user's next start, with the caches that they have, to one after all steps.
  BeforeAndAfter start;
  std::optional<BeforeAndAfter> first_start;  // These two, if caches make a difference.
  std::optional<BeforeAndAfter> kept_caches;
  size_t rounds = 0;                // Of the last comparison, in which before and after take turns.
  bool is_stopped_unasked = false;  // It was stopped at --until without a --request.

  size_t runs = 0;
  Nanos search_time{};  // Without that last comparison.
};

inline bool is_for_a_shell(const analysis::Fix& fix) {
  return fix.overlay.python.empty() && fix.overlay.arguments.empty();
}

}  // namespace jitprobe::commands::compare
