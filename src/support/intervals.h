#pragma once

#include <vector>

#include "support/time.h"

namespace jitprobe {

struct Interval {
  Nanos start;
  Nanos end;
};

// A set of instants, which tells quickly how many of them lie in an interval.
class IntervalSet {
 public:
  // They may overlap, and come in any order.
  explicit IntervalSet(std::vector<Interval> intervals = {});

  Nanos within(Interval interval) const;

 private:
  Nanos before(Nanos time) const;

  std::vector<Interval> intervals_;
  std::vector<Nanos> sum_before_;
};

}  // namespace jitprobe
