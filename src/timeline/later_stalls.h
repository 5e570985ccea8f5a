#pragma once

#include "timeline/span_summary.h"

namespace jitprobe::analysis {

// The pauses after start-up that a request would feel, in order of time. A framework's compile is
// one, with all that it loads and runs.
std::vector<SpanSummary> find_later_stalls(const Timeline& timeline, Nanos startup_end);

}  // namespace jitprobe::analysis
