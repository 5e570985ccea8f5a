#pragma once

#include "findings/finding.h"
#include "findings/outcome.h"

namespace jitprobe::analysis {

// Applies the rules about activities. `findings` has those about spans, which keep their time.
void add_activity_findings(const Timeline& timeline, const Start& start, Findings& findings);

}  // namespace jitprobe::analysis
