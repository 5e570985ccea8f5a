#include "support/statistics.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "os/files.h"
#include "support/text.h"

namespace jitprobe {
namespace {

using namespace std::chrono_literals;

constexpr int comparisons = 1000;
constexpr ptrdiff_t default_runs = 20;

// Deals a stretch of starts that were recorded one after another on a GPU to two variants, as
// `compare` interleaves them, slows one down, and counts how often the two are called different.
int times_called_different(int percent_slower, bool stops_early = false) {
  Samples recorded;
  for (const std::string& line : split(os::read_small_file(FIXTURES "/identical_starts.txt"), '\n'))
    recorded.push_back(parse_duration(line));
  EXPECT_GE(recorded.size(), 100U);
  std::mt19937 random(3);
  int count = 0;
  for (int round = 0; round < comparisons; ++round) {
    const auto begin =
        recorded.begin() + static_cast<ptrdiff_t>(random() % (recorded.size() - 2 * default_runs));
    Samples a;
    Samples b;
    for (auto pair = begin; pair != begin + 2 * default_runs; pair += 2) {
      const bool swapped = random() % 2 == 0;
      a.push_back(pair[swapped ? 1 : 0]);
      b.push_back(pair[swapped ? 0 : 1] * (100 + percent_slower) / 100);
      if (stops_early && differ_beyond_doubt(a, b)) break;
    }
    count += differ(a, b) ? 1 : 0;
  }
  testing::Test::RecordProperty(format("called_different_at_{}_percent", percent_slower), count);
  return count;
}

TEST(Statistics, IdenticalVariantsDifferInAtMostOneOfTwenty) {
  EXPECT_LE(times_called_different(0), comparisons / 20);
}

TEST(Statistics, AFifthMoreIsFoundInNineteenOfTwenty) {
  EXPECT_GE(times_called_different(20), comparisons / 20 * 19);
}

TEST(Statistics, StoppingEarlyKeepsTheRateOfFalseAlarms) {
  EXPECT_LE(times_called_different(0, true), comparisons / 50);
  EXPECT_GE(times_called_different(20, true), comparisons / 20 * 19);
  EXPECT_FALSE(differ_beyond_doubt({250ms}, {5s}));
  EXPECT_TRUE(differ_beyond_doubt({250ms, 260ms}, {2s, 2s}));
}

TEST(Statistics, FewRunsDifferOnlyByAGrossGap) {
  EXPECT_FALSE(differ({250ms, 260ms}, {400ms, 410ms}));
  EXPECT_TRUE(differ({250ms}, {5s}));
  EXPECT_TRUE(differ({1s, 2s, 3s, 4s, 5s}, {6s, 7s, 8s, 9s, 10s}));
}

TEST(Statistics, MedianAndSpreadIgnoreAnOutlier) {
  EXPECT_EQ(median({1s, 2s, 4s, 100s}), 3s);
  EXPECT_EQ(spread({1s, 2s, 100s}), 1s);
}

}  // namespace
}  // namespace jitprobe
