#pragma once

#include "findings/finding.h"
#include "timeline/timeline.h"

namespace jitprobe::analysis {

// `storage` is as in trace::CacheState.
Finding ephemeral_cache_finding(std::string_view folder, std::string_view storage);

// A container's tmpfs is gone when its program ends, before jitprobe can look at what it held.
inline bool is_wiped(const Timeline& timeline, std::string_view storage) {
  return timeline.container_view != nullptr && storage == "memory";
}

}  // namespace jitprobe::analysis
