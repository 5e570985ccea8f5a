// Runs the findings' rules, and settles who has the time that several of them claim. Each
// FindingType declares its own Precedence, so no finding is known here by its id.
#pragma once

#include "findings/finding.h"
#include "findings/outcome.h"

namespace jitprobe::analysis {

Findings apply_span_rules(const Timeline& timeline);

// These rules see the critical path without the spans that `findings` have claimed.
void add_activity_findings(const Timeline& timeline, const Start& start, Findings& findings);

// Sets each finding's cause. `times` has the intervals of each.
void link_causes(Findings& findings, const std::vector<std::vector<Interval>>& times);

// A failure's most exact cause stands for the others, and leaves no room for advice on speed.
void settle_failures(const Timeline& timeline, StartOutcome outcome, Findings& findings);

}  // namespace jitprobe::analysis
