#include "commands/compare/fixes/judgement.h"

#include <gtest/gtest.h>

#include <random>

namespace jitprobe::commands::compare {
namespace {

using namespace std::chrono_literals;
using Runs = std::vector<Timing>;

TEST(Judgement, AGrossGainThatTheTraceConfirmsNeedsOneRun) {
  EXPECT_EQ(weigh(Runs{{10s}}, Runs{{8s}}, 2s), Outcome::helps);
  EXPECT_EQ(weigh(Runs{{10s}}, Runs{{8s}}, 500ms), Outcome::undecided);
}

TEST(Judgement, ASmallGainNeedsRunsThatAgree) {
  EXPECT_EQ(weigh(Runs{{10s}}, Runs{{9500ms}}, 500ms), Outcome::undecided);
  EXPECT_EQ(weigh(Runs{{10s}, {10100ms}}, Runs{{9500ms}, {9600ms}}, 500ms), Outcome::helps);
  EXPECT_EQ(weigh(Runs{{10s}, {10600ms}}, Runs{{9500ms}, {9900ms}}, 500ms), Outcome::undecided);
  EXPECT_EQ(weigh(Runs{{10s}, {10s}}, Runs{{9900ms}, {9900ms}}, 500ms), Outcome::no_gain);
}

TEST(Judgement, OneDisturbedRunOfFourDoesNotHideAGain) {
  const Runs before{{10s}, {10100ms}, {10200ms}, {10s}};
  EXPECT_EQ(weigh(before, Runs{{11s}, {9500ms}, {9400ms}, {9600ms}}, 1s), Outcome::helps);
  EXPECT_EQ(weigh(before, Runs{{10050ms}, {9s}, {10100ms}, {9s}}, 1s), Outcome::no_gain);
}

TEST(Judgement, AnotherJobThatLetsUpIsNoGain) {
  const Timing disturbed{.start = 10s, .waiting_for_cores = 2s};
  EXPECT_EQ(weigh(Runs{disturbed, disturbed}, Runs{{8s}, {8s}}, 2s), Outcome::no_gain);
}

TEST(Judgement, WhatComesAfterTheStartCounts) {
  const auto twice = [](const Timing& before, const Timing& after) {
    return weigh(Runs{before, before}, Runs{after, after}, 4s);
  };
  EXPECT_EQ(twice({10s, 1s}, {6s, 5s}), Outcome::moves_cost);
  EXPECT_EQ(twice({10s, 0s, {1s, 1s}}, {6s, 0s, {5s, 1s}}), Outcome::moves_cost);
  EXPECT_EQ(twice({10s, 0s, {1s, 1s}}, {6s, 0s, {1s, 1500ms}}), Outcome::slows_requests);
  EXPECT_EQ(twice({10s, 0s, {5s, 1s}}, {10s, 0s, {1s, 1s}}), Outcome::helps);
}

// The worst case: the trace says that the cause is gone, but its time went elsewhere.
TEST(Judgement, NoiseAloneRarelyHelps) {
  std::mt19937 random(26);
  std::normal_distribution<double> milliseconds(10'000, 300);
  int accepted = 0;
  for (int trial = 0; trial < 1000; ++trial) {
    const auto run = [&] { return Timing{1ms * static_cast<int>(milliseconds(random))}; };
    Runs before{run()};
    Runs after;
    Outcome outcome = Outcome::undecided;
    while (outcome == Outcome::undecided) {
      (after.size() <= before.size() ? after : before).push_back(run());
      outcome = weigh(before, after, 1s);
    }
    accepted += outcome == Outcome::helps ? 1 : 0;
  }
  EXPECT_LT(accepted, 80);
}

}  // namespace
}  // namespace jitprobe::commands::compare
