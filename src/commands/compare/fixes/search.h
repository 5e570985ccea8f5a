// Finds the plan: tries the largest candidate, keeps it if it helps, and looks at the new start.
#pragma once

#include "commands/compare/experiments.h"

namespace jitprobe::commands::compare {

// Sets the comparison's plan, and adds a variant for each trial. Returns the signal that
// interrupted it, or 0.
int find_plan(const launch::LaunchPlan& launch, const Schedule& schedule, Comparison& comparison);

}  // namespace jitprobe::commands::compare
