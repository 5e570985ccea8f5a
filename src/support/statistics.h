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

}  // namespace jitprobe
