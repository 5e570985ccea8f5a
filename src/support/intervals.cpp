#include "support/intervals.h"

#include <algorithm>

namespace jitprobe {

IntervalSet::IntervalSet(std::vector<Interval> intervals) {
  std::ranges::sort(intervals, {}, &Interval::start);
  for (const Interval& next : intervals) {
    if (next.end <= next.start) continue;
    if (!intervals_.empty() && next.start <= intervals_.back().end) {
      intervals_.back().end = std::max(intervals_.back().end, next.end);
      continue;
    }
    sum_before_.push_back(before(next.start));
    intervals_.push_back(next);
  }
}

Nanos IntervalSet::within(Interval interval) const {
  return interval.end <= interval.start ? Nanos{} : before(interval.end) - before(interval.start);
}

Nanos IntervalSet::before(Nanos time) const {
  const auto later = std::ranges::upper_bound(intervals_, time, {}, &Interval::start);
  if (later == intervals_.begin()) return {};
  const auto index = static_cast<size_t>(later - intervals_.begin()) - 1;
  return sum_before_[index] + std::min(time, intervals_[index].end) - intervals_[index].start;
}

}  // namespace jitprobe
