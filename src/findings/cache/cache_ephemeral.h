#pragma once

#include "findings/finding.h"

namespace jitprobe::analysis {

// `storage` is as in trace::CacheState.
Finding ephemeral_cache_finding(std::string_view folder, std::string_view storage);

}  // namespace jitprobe::analysis
