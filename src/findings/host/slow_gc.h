#pragma once

#include "findings/finding.h"

namespace jitprobe::analysis {

inline constexpr const char* slow_gc_title = "Python's garbage collector is slow";

Fix advise_collecting_less(bool has_own_script);

}  // namespace jitprobe::analysis
