// A thread that waits by spinning looks like one that computes. What gives it away is that it stays
// in one small loop, and that it either yields its core there or leaves just as a child finishes.
#pragma once

#include <span>

#include "timeline/activities/segment.h"

namespace jitprobe::analysis {

// Each stretch of a thread's computing that stays in one small loop for long.
std::vector<std::span<Segment>> find_tight_loops(const CallStacks& stacks, Segments& segments);

// Makes a loop one wait for a helper.
void make_wait(const CallStacks& stacks, std::span<Segment> loop);

// Does that to each tight loop that yields its core.
void mark_spins(const CallStacks& stacks, Segments& segments);

}  // namespace jitprobe::analysis
