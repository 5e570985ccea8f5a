#pragma once

#include "timeline/timeline.h"

namespace jitprobe::analysis {

// Whether the time is that of a tool which the program runs and waits for, such as nvidia-smi. The
// program's own workers are no tools, and nor is what a shell or a launcher runs.
bool is_in_tool(const Timeline& timeline, const Segment& segment);

}  // namespace jitprobe::analysis
