#pragma once

#include "findings/finding.h"

namespace jitprobe::analysis {

// A missing or failing driver is only how the lack of a GPU shows, so such findings take this one's
// fix, and stand for it.
void blame_missing_gpu(Findings& findings);

}  // namespace jitprobe::analysis
