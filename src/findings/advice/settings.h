// Fixes that change a variable.
#pragma once

#include "cuda/variables/driver_settings.h"
#include "findings/finding.h"

namespace jitprobe::analysis {

Fix advise_other_cache();
Fix advise_larger_cache(uint64_t limit);

Fix advise_unset(std::string_view variable, std::string_view risk = {});

std::string export_command(std::string_view variable, std::string_view value);

// "CUDA_CACHE_DISABLE=1"
std::string assignment_in(Variables variables, std::string_view name);

}  // namespace jitprobe::analysis
