#include "support/statistics.h"

#include <algorithm>
#include <cmath>

namespace jitprobe {

Nanos median(Samples samples) {
  if (samples.empty()) return {};
  std::ranges::sort(samples);
  return (samples[(samples.size() - 1) / 2] + samples[samples.size() / 2]) / 2;
}

Nanos spread(Samples samples) {
  const Nanos middle = median(samples);
  for (Nanos& sample : samples) sample = std::chrono::abs(sample - middle);
  return median(samples);
}

bool differ(const Samples& a, const Samples& b) {
  using namespace std::chrono_literals;
  // A difference below the table's resolution may be real, but is none to act on.
  if (a.empty() || b.empty() || std::chrono::abs(median(a) - median(b)) < 1ms) return false;
  const auto is_far_above = [](const Samples& slow, const Samples& fast) {
    return std::ranges::min(slow) > 2 * std::ranges::max(fast) + 250ms;
  };
  if (is_far_above(a, b) || is_far_above(b, a)) return true;

  constexpr double critical_deviations = 2.326;
  double lead = 0;
  for (const Nanos x : a) {
    for (const Nanos y : b) lead += x == y ? 0 : std::copysign(0.5, to_seconds(x - y));
  }
  const auto pairs = static_cast<double>(a.size() * b.size());
  const double deviation = std::sqrt(pairs * static_cast<double>(a.size() + b.size() + 1) / 12);
  return std::abs(lead) - 0.5 >= critical_deviations * deviation;
}

}  // namespace jitprobe
