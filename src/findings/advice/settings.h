#pragma once

#include "findings/finding.h"

namespace jitprobe::analysis {

Finding old_driver_finding(std::string_view file, int toolkit, int drivers_cuda_version);

Fix advise_other_cache();
Fix advise_larger_cache(uint64_t limit);

// `storage` is as in trace::CacheState.
Finding ephemeral_cache_finding(std::string_view folder, std::string_view storage);

Fix advise_unset(std::string_view variable, std::string_view risk = {});

std::string export_command(std::string_view variable, std::string_view value);

}  // namespace jitprobe::analysis
