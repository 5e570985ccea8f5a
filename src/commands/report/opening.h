// The sentences that sum a start up.
#pragma once

#include "findings/diagnosis.h"
#include "render/document.h"

namespace jitprobe::commands::report {

bool leads_with_failure(const analysis::Diagnosis& diagnosis);

// The outcome, the largest cost, and what can be saved. It cites the findings by their numbers.
render::Section opening_section(const analysis::Diagnosis& diagnosis,
                                const analysis::Findings& shown);

// It stands above the findings. Empty if they say it themselves.
std::string verdict_on_jit(const analysis::Diagnosis& diagnosis);

}  // namespace jitprobe::commands::report
