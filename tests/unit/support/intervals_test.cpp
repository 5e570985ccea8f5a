#include "support/intervals.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

namespace jitprobe {
namespace {

using namespace std::chrono_literals;

TEST(Intervals, OverlapsCountOnce) {
  const IntervalSet set({{3s, 6s}, {1s, 4s}, {8s, 8s}});
  EXPECT_EQ(set.within({0s, 10s}), 5s);
  EXPECT_EQ(set.within({5s, 2s}), 0s);
}

TEST(Intervals, AgreeWithCountingEachInstant) {
  std::mt19937 random(1);
  const auto any_interval = [&random] {
    return Interval{Nanos(random() % 40), Nanos(random() % 40)};
  };
  for (int round = 0; round < 500; ++round) {
    std::vector<Interval> intervals(random() % 6);
    std::ranges::generate(intervals, any_interval);
    const Interval asked = any_interval();
    Nanos expected{};
    for (Nanos at = asked.start; at < asked.end; ++at) {
      expected +=
          Nanos(std::ranges::any_of(
                    intervals, [at](Interval each) { return each.start <= at && at < each.end; })
                    ? 1
                    : 0);
    }
    ASSERT_EQ(IntervalSet(intervals).within(asked), expected) << round;
  }
}

}  // namespace
}  // namespace jitprobe
