#pragma once

#include "timeline/timeline.h"

namespace jitprobe::analysis {

// Whether the program tried to reach the GPU, could not, and carried on.
bool has_fallen_back_to_cpu(const Timeline& timeline);

}  // namespace jitprobe::analysis
