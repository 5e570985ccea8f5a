#pragma once

#include "commands/compare/comparison.h"

namespace jitprobe::commands::compare {

// A sentence for each, which is empty if it was not asked.
struct JitVerdict {
  std::string dependence;
  std::string future;
};

// Also sets those answers in `comparison`, with the owners and the findings.
JitVerdict judge_runs(Comparison& comparison);

// Whether the variants show this finding even where the driver's calls are hidden.
bool shows_in_clues(analysis::FindingId id);

}  // namespace jitprobe::commands::compare
