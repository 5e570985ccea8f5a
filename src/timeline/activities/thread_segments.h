#pragma once

#include "timeline/timeline.h"

namespace jitprobe::analysis {

// By pid and thread. A thread has none for the time in which nothing is known of it.
using ThreadSegments = std::map<std::pair<int, int>, Segments>;

ThreadSegments find_thread_segments(const Timeline& timeline);

Nanos end_of_sampling(const Timeline& timeline);

}  // namespace jitprobe::analysis
