#include "findings/candidates.h"

#include <gtest/gtest.h>

namespace jitprobe::analysis {
namespace {

using namespace std::chrono_literals;

bool tries_collector(Nanos collecting, Nanos start, bool has_changes) {
  Diagnosis diagnosis;
  diagnosis.command = {"python", "train.py"};
  diagnosis.total = start;
  diagnosis.activities = {{.kind = ActivityKind::gc, .time = collecting}};
  return has_finding(find_candidates(diagnosis, has_changes), FindingId::slow_gc);
}

TEST(Candidates, TheCollectorAloneNeedsItsFinding) {
  EXPECT_FALSE(tries_collector(300ms, 2s, false));
}

TEST(Candidates, TheCollectorJoinsOtherChangesForASmallerGain) {
  EXPECT_TRUE(tries_collector(300ms, 2s, true));
  EXPECT_FALSE(tries_collector(150ms, 2s, true));
}

}  // namespace
}  // namespace jitprobe::analysis
