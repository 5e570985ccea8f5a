// Why the cache did not spare a compile. The driver's records cannot tell: it reports a store even
// when nothing is kept. So each cause needs evidence from the variables or the disk, and a compile
// with no such evidence gets no finding.
#pragma once

#include "findings/finding.h"
#include "findings/load_groups.h"

namespace jitprobe::analysis {

// The compiles of all processes that share a cache and its settings.
struct CacheUse {
  const Process* process;
  const trace::CacheState* state;  // Null if the disk says nothing about them.
  LoadGroup loads;
  std::vector<size_t> nvrtc_spans;  // Of the compiles of NVRTC that looked there in vain.
};

// The findings of `cause`, in the words of `describe`. A miss has only one cause: the first of
// cache-disabled, -unwritable, -too-small, -stale and -cold for which there is evidence.
Findings find_cache_misses(const Timeline& timeline, FindingId cause,
                           Finding (*describe)(const CacheUse&));

}  // namespace jitprobe::analysis
