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

bool is_far_above(const Samples& slow, const Samples& fast) {
  return !slow.empty() && !fast.empty() &&
         std::ranges::min(slow) > 2 * std::ranges::max(fast) + std::chrono::milliseconds(250);
}

bool differ_beyond_doubt(const Samples& a, const Samples& b) {
  const size_t runs = std::min(a.size(), b.size());
  if (runs >= 2 && (is_far_above(a, b) || is_far_above(b, a))) return true;
  // By chance, seven runs all beat seven others once in 1,716 times.
  return runs >= 7 && differ(a, b) &&
         (std::ranges::min(a) > std::ranges::max(b) || std::ranges::min(b) > std::ranges::max(a));
}

bool differ(const Samples& a, const Samples& b) {
  using namespace std::chrono_literals;
  // A difference below the table's resolution may be real, but is none to act on.
  if (a.empty() || b.empty() || std::chrono::abs(median(a) - median(b)) < 1ms) return false;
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
