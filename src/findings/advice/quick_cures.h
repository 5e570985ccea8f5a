// The cures for JIT that need no rebuild, and how long they take.
#pragma once

#include "findings/load_groups.h"

namespace jitprobe::analysis {

// Ends a sentence with the command that fills a cache with what this run compiled.
Fix advise_warm(const trace::Trace& trace, const std::string& advice);

// Puts `warm` first where it is much quicker than the compile was, and estimates `bake`.
void add_quick_cures(const Timeline& timeline, const LoadGroup& group, Fix& fix);

}  // namespace jitprobe::analysis
