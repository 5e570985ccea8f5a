#pragma once

#include "analysis/finding.h"
#include "support/driver_settings.h"

namespace jitprobe::analysis {

// A misspelt-variable finding for each name or value that the driver ignores or misreads.
Findings find_variable_mistakes(Variables variables);

}  // namespace jitprobe::analysis
