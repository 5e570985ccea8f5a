#pragma once

#include <vector>

#include "support/time.h"

namespace jitprobe {

using Samples = std::vector<Nanos>;

// With fewer, the rank test can tell no two sets apart.
inline constexpr size_t fewest_runs_to_rank = 5;

// Zero for no samples.
Nanos median(Samples samples);

// The median distance from the median.
Nanos spread(Samples samples);

// Whether two sets of timings differ by more than their noise. Start-up times have a long tail, so
// this is a rank test (Mann-Whitney) at 2%. Too few runs for that differ only if the gap is gross.
bool differ(const Samples& a, const Samples& b);

// Whether every one of `slow` took over twice as long as any of `fast`, and noticeably longer.
bool is_far_above(const Samples& slow, const Samples& fast);

// Whether they differ so clearly that asking after every run adds next to no false alarms: the gap
// is gross in two runs of each, or seven of each do not overlap.
bool differ_beyond_doubt(const Samples& a, const Samples& b);

}  // namespace jitprobe
