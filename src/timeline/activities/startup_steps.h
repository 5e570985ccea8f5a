// What on the critical path shows that a program is still starting, beyond the driver's own events.
#pragma once

#include "support/intervals.h"
#include "timeline/timeline.h"

namespace jitprobe::analysis {

// Imports, compiles, autotuning, graph captures, and each line's first pinning and large copies.
std::vector<Interval> find_startup_steps(const Timeline& timeline);

// Whether the GPU ran the program's loop all through the interval, by the driver's calls alone.
bool is_steady_loop(const Timeline& timeline, Interval interval);

// How much of the interval went to preparing on the host, with no loop running on the GPU.
Nanos preparation_within(const Timeline& timeline, Interval interval);

}  // namespace jitprobe::analysis
