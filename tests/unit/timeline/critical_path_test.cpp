#include <random>

#include "one_process.h"
#include "support/text.h"

namespace jitprobe::analysis {
namespace {

using namespace std::chrono_literals;
using trace::ThreadState;

class CriticalPath : public OneProcess {
 protected:
  CriticalPath() { describe_main_process(); }

  void describe_main_process() {
    add(trace::SampledProcess{.pid = 1, .main_thread = 1});
    add(trace::Code{1, "/app.py", "main"});
    // The stack with id N is line N.
    for (const Text chain : {"1:1", "1:2", "1:3"})
      add(trace::Frames{static_cast<uint64_t>(chain.back() - '0'), 0, chain});
  }

  void sample(Nanos time, int thread, ThreadState state, uint64_t line = 0, int pid = 1) {
    add(trace::Sample{time, pid, thread, state, line});
  }

  Diagnosis ready_at(Nanos time) {
    add(trace::Mark{time, trace::Cause::until});
    add(trace::SamplingEnd{time + 1s});
    return result();
  }

  Nanos start_with_late_copy(ThreadState meanwhile) {
    span(SpanKind::launch, 1s, 2s);
    sample(0s, 1, meanwhile, 1);
    add(trace::DriverCalls{40s, 1, 1, trace::CallKind::upload, "", 1s, 1, 1U << 30U});
    return result().total;
  }

  static Nanos time_at(const Diagnosis& diagnosis, ActivityKind kind, int line) {
    Nanos time{};
    for (const ActivityTotal& each : diagnosis.activities) {
      if (each.kind == kind && each.where == format("/app.py:{}", line)) time += each.time;
    }
    return time;
  }
};

TEST_F(CriticalPath, AWaitGoesToTheThreadThatEndsItAndNotToABusyOne) {
  sample(0s, 1, ThreadState::futex, 1);
  sample(0s, 2, ThreadState::running, 2);
  sample(0s, 3, ThreadState::network, 3);
  sample(4s, 3, ThreadState::gone);
  sample(4s, 1, ThreadState::running, 1);
  const Diagnosis diagnosis = ready_at(5s);
  EXPECT_EQ(time_at(diagnosis, ActivityKind::network_wait, 3), 4s);
  EXPECT_EQ(time_at(diagnosis, ActivityKind::compute, 1), 1s);
}

TEST_F(CriticalPath, ASleeperThatTheExitStopsDidNotEndTheLastWait) {
  constexpr Nanos exit = 4s;
  for (const int sleepers_pid : {1, 2}) {
    for (const Nanos joined : {exit, exit - 10ms, exit - 40ms}) {
      start_with({});
      describe_main_process();
      if (sleepers_pid == 2) add(trace::SampledProcess{.pid = 2, .parent = 1, .main_thread = 2});
      sample(0s, 1, ThreadState::futex, 1);
      sample(0s, 2, ThreadState::sleeping, 2, sleepers_pid);
      sample(0s, 3, ThreadState::running, 3);
      sample(joined, 3, ThreadState::gone);
      if (joined != exit) sample(joined, 1, ThreadState::running, 1);
      sample(exit, 1, ThreadState::gone);
      sample(exit, 2, ThreadState::gone, 0, sleepers_pid);
      EXPECT_EQ(time_at(ready_at(exit), ActivityKind::compute, 3), joined) << sleepers_pid;
    }
  }
}

TEST_F(CriticalPath, AWaitThatEndsWithTheProcessStillGoesToTheUsersThread) {
  sample(0s, 1, ThreadState::futex, 1);
  sample(0s, 2, ThreadState::network);
  sample(0s, 3, ThreadState::network, 3);
  for (const int thread : {1, 2, 3}) sample(4s, thread, ThreadState::gone);
  EXPECT_EQ(time_at(ready_at(4s), ActivityKind::network_wait, 3), 4s);
}

TEST_F(CriticalPath, ALibrarysIdleThreadExplainsNoWait) {
  sample(0s, 1, ThreadState::futex, 1);
  sample(0s, 2, ThreadState::network);
  EXPECT_EQ(time_at(ready_at(5s), ActivityKind::lock_wait, 1), 5s);
}

TEST_F(CriticalPath, AChildWithNoLineTakesThatOfItsParent) {
  sample(0s, 1, ThreadState::child, 2);
  add(trace::SampledProcess{.pid = 7, .parent = 1, .main_thread = 7, .executable = "/usr/bin/tar"});
  sample(1s, 7, ThreadState::running, 0, 7);
  sample(4s, 7, ThreadState::gone, 0, 7);
  sample(4s, 1, ThreadState::sleeping, 3);
  const Diagnosis diagnosis = ready_at(5s);
  EXPECT_EQ(time_at(diagnosis, ActivityKind::compute, 2), 3s);
  EXPECT_EQ(diagnosis.activities.front().inside, "/usr/bin/tar");
  EXPECT_EQ(time_of(diagnosis.activities, ActivityKind::unknown), 1s);
}

TEST_F(CriticalPath, PageFaultsInACopyAreTheDisks) {
  sample(0s, 1, ThreadState::running, 1);
  sample(1s, 1, ThreadState::reading, 1);
  add(trace::DriverCalls{
      .pid = 1, .thread = 1, .kind = trace::CallKind::upload, .busy = 5s, .count = 1});
  const Diagnosis diagnosis = ready_at(5s);
  EXPECT_EQ(time_at(diagnosis, ActivityKind::copy, 1), 1s);
  EXPECT_EQ(time_at(diagnosis, ActivityKind::file_read, 1), 4s);
}

TEST_F(CriticalPath, WorkBeforeTheFirstLargeCopyCountsHoweverLong) {
  EXPECT_EQ(start_with_late_copy(ThreadState::running), 41s);
}

TEST_F(CriticalPath, AnIdleServersFirstRequestDoesNot) {
  EXPECT_EQ(start_with_late_copy(ThreadState::serving), 2s);
}

TEST_F(CriticalPath, ASpinInOneDriverCallIsAHangAndALoopOfCallsMayNotBe) {
  for (const bool returns : {false, true}) {
    start_with({});
    describe_main_process();
    span(SpanKind::launch, 1s, 2s);
    sample(0s, 1, ThreadState::running, 1);
    for (Nanos time = 3s; time < (returns ? 60s : 4s); time += 1s)
      add(trace::DriverCalls{time, 1, 1, trace::CallKind::sync, "", 1s, returns ? 1U : 0U});
    add(trace::Usage{59s, 5s});
    add(trace::Mark{60s, trace::Cause::timeout});
    EXPECT_EQ(result().outcome, returns ? StartOutcome::unknown : StartOutcome::still_starting);
  }
}

TEST_F(CriticalPath, CudnnIsNotToldToCompileAheadOfTime) {
  span(SpanKind::runtime_compile, 1s, 3s,
       {.call = "nvrtcCompileProgram", .caller = "/lib/libcudnn_engines_runtime_compiled.so.9"});
  EXPECT_TRUE(contains(result().findings.at(0).fix.advice, "driver's cache"));
}

TEST_F(CriticalPath, AnySamplesSumToTheStartAndNoFindingExceedsIt) {
  std::mt19937 random(14);
  const auto below = [&random](unsigned limit) { return static_cast<int>(random() % limit); };
  constexpr auto states = trace::names_of(ThreadState{});
  for (int round = 0; round < 40; ++round) {
    start_with({});
    describe_main_process();
    sample(0s, 1, ThreadState::running, 1);
    for (int pid = 2; pid < 5; ++pid) add(trace::SampledProcess{pid, below(5), pid});
    for (int count = 0; count < 60; ++count) {
      const int pid = 1 + below(4);
      sample(below(6000) * 1ms, pid + below(2) * 10, states.at(random() % states.size()).value,
             random() % 4, pid);
    }
    const Diagnosis diagnosis = ready_at(5s);
    Nanos sum{};
    for (const ActivityTotal& each : diagnosis.activities) sum += each.time;
    EXPECT_EQ(sum, 5s);
    for (const Finding& finding : diagnosis.findings) EXPECT_LE(finding.time, 5s);
  }
}

}  // namespace
}  // namespace jitprobe::analysis
