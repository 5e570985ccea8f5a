// Runs the variants of `compare`, each on a private cache.
#pragma once

#include "commands/compare/comparison.h"
#include "record/launch/plan.h"

namespace jitprobe::commands::compare {

struct Schedule {
  std::optional<size_t> runs;  // By default, until the result is clear or a couple of minutes pass.
  std::optional<Nanos> time_limit;       // For finding a plan.
  bool drops_needless_variants = false;  // Those about frameworks, for a program without Python.
  bool is_quiet = false;
};

// Fills in the comparison's runs. Returns the signal that interrupted it, or 0.
int run_experiments(const launch::LaunchPlan& plan, const Schedule& schedule,
                    Comparison& comparison);

}  // namespace jitprobe::commands::compare
