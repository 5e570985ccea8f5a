#pragma once

#include "cuda/variables/driver_settings.h"
#include "findings/finding.h"

namespace jitprobe::analysis {

// A misspelt-variable finding for each name or value that the driver ignores or misreads.
Findings find_variable_mistakes(Variables variables);

}  // namespace jitprobe::analysis
