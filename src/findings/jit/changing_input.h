#pragma once

#include "findings/finding.h"

namespace jitprobe::analysis {

// It takes two starts to see this, so `diff` and `compare` bring the evidence.
Finding changing_input_finding(const Finding& jit, std::string evidence);

}  // namespace jitprobe::analysis
