#include "findings/rule_fixtures.h"

namespace jitprobe::analysis {
namespace {

using GraphCaptureRule = ActivityRule<FindingId::graph_capture>;

TEST_F(GraphCaptureRule, CountsTheGraphsFromHalfASecondOn) {
  const auto capture_for = [this](Nanos time) {
    start_python({});
    sample(0s, ThreadState::running, users_line(9));
    add(trace::DriverCalls{1s, 1, 1, trace::CallKind::capture, "", time, 35});
    return ready_at(2s);
  };
  const Finding finding = finding_in(capture_for(500ms));
  EXPECT_EQ(finding.owner, "/app.py:9");
  EXPECT_TRUE(says(finding.evidence, "It captured 35 graphs."));
  EXPECT_FALSE(is_in(capture_for(499ms)));
}

class SlowPinningRule : public ActivityRule<FindingId::slow_pinning> {
 protected:
  // The sample in the middle cuts the calls' time into two segments.
  void pin_for_a_second() {
    const uint64_t line = users_line(2);
    sample(0s, ThreadState::running, line);
    sample(1500ms, ThreadState::running, line);
    add(trace::DriverCalls{1s, 1, 1, trace::CallKind::pin, "cuMemHostAlloc", 1s, 3, 3U << 30U});
  }
};

TEST_F(SlowPinningRule, CountsEachCallAndItsBytesOnce) {
  pin_for_a_second();
  const Finding finding = finding_in(ready_at(20s));
  EXPECT_EQ(finding.owner, "/app.py:2");
  EXPECT_EQ(finding.time, 1s);
  EXPECT_TRUE(says(finding.evidence, format("pinned {} in 3 calls", human_size(3U << 30U))));
}

TEST_F(SlowPinningRule, LessThanATwentiethOfTheStartDoesNotMatter) {
  pin_for_a_second();
  EXPECT_FALSE(is_in(ready_at(21s)));
}

class LoadStalledRule : public ActivityRule<FindingId::load_stalled> {
 protected:
  // The load takes from 2 s to 3 s.
  Diagnosis load_slowly(Text file, Nanos launch) {
    start_python({});
    sample(0s, ThreadState::running, users_line(3));
    span(SpanKind::launch, launch, launch + 1ms);
    span(SpanKind::module_load, 2s, 3s, {.file = file, .entries = "sm_90"});
    return ready_at(5s);
  }
};

TEST_F(LoadStalledRule, ASlowLoadWaitedForAKernelOnlyIfOneWasLaunchedBefore) {
  const Finding finding = finding_in(load_slowly("/a.so", 1s));
  EXPECT_EQ(finding.owner, "/app.py:3");
  EXPECT_TRUE(says(finding.evidence, "Loading code from a.so compiled nothing"));
  EXPECT_EQ(finding.fix.commands, CommandLines{"export CUDA_MODULE_LOADING=EAGER"});
  EXPECT_FALSE(is_in(load_slowly("/a.so", 4s)));
}

TEST_F(LoadStalledRule, NvidiasLibrariesMayTakeASecondByThemselves) {
  EXPECT_FALSE(is_in(load_slowly("/libcublasLt.so.13", 1s)));
}

using LaterStallRule = ActivityRule<FindingId::later_stall>;

TEST_F(LaterStallRule, OnlyACompileOfSomeLengthAfterTheProgramIsReadyStalls) {
  const auto compile = [this](Nanos start, Nanos time) {
    start_with({});
    span(SpanKind::runtime_compile, start, start + time, {.call = "nvrtcCompileProgram"});
    return ready_at(5s);
  };
  const Finding finding = finding_in(compile(7s, 1s));
  EXPECT_EQ(finding.owner, "after start-up");
  EXPECT_EQ(finding.time, 0s);
  EXPECT_EQ(finding.later_time, 1s);
  EXPECT_TRUE(says(finding.evidence, "began at " + human_time(7s)));
  EXPECT_FALSE(is_in(compile(3s, 1s)));
  EXPECT_FALSE(is_in(compile(7s, 9ms)));
}

TEST_F(LaterStallRule, ALongCompileOfAFrameworkIsShownWithItsLineAndAdvice) {
  start_python({});
  const uint64_t line = users_line(5);
  sample(0s, ThreadState::running, line);
  add(trace::Mark{5s, trace::Cause::until});
  sample(6s, ThreadState::running,
         library_call(line, "torch/_inductor/compile_fx.py", "compile_fx"));
  sample(9s, ThreadState::running, line);
  add(trace::SamplingEnd{.time = 10s, .cores = 2});
  const Finding finding = finding_in(result());
  EXPECT_FALSE(finding.is_implied);
  EXPECT_EQ(finding.later_time, 3s);
  EXPECT_EQ(finding.where, "/app.py:5");
  EXPECT_TRUE(says(finding.fix.alternative, "TORCH_LOGS=recompiles"));
}

}  // namespace
}  // namespace jitprobe::analysis
