#include <cerrno>

#include "findings/rule_fixtures.h"

namespace jitprobe::analysis {
namespace {

using SlowImportsRule = ActivityRule<FindingId::slow_imports>;

TEST_F(SlowImportsRule, NamesThePackageUnlessItIsTheGpuFramework) {
  const auto importing = [this](Text module) {
    start_python({});
    const uint64_t loader = call(users_line(1), "<frozen importlib._bootstrap>", "_find_and_load");
    sample(0s, ThreadState::running, library_call(loader, module, "<module>"));
    return ready_at(2s);
  };
  const Finding finding = finding_in(importing("pandas/__init__.py"));
  EXPECT_EQ(finding.owner, "pandas");
  EXPECT_EQ(finding.where, "/app.py:1");
  EXPECT_TRUE(says(finding.evidence, "app.py:1 → pandas"));
  EXPECT_FALSE(is_in(importing("torch/__init__.py")));
}

class NoBytecodeRule : public ActivityRule<FindingId::no_bytecode> {
 protected:
  Diagnosis spend_time_in(Text function, Text variable, trace::FrameworkCache cache) {
    start_python({variable});
    const uint64_t loader = call(users_line(1), "<frozen importlib._bootstrap>", "_find_and_load");
    sample(0s, ThreadState::running,
           call(loader, "<frozen importlib._bootstrap_external>", function));
    cache.framework = trace::bytecode_cache;
    cache.path = "/venv";
    add(cache);
    return ready_at(2s);
  }
};

TEST_F(NoBytecodeRule, CompilingSourceIsTheFaultOfTheVariableThatForbidsPycFiles) {
  const Finding finding =
      finding_in(spend_time_in("source_to_code", "PYTHONDONTWRITEBYTECODE=1", {}));
  EXPECT_EQ(finding.owner, "PYTHONDONTWRITEBYTECODE");
  EXPECT_EQ(finding.fix.commands.at(0), "unset PYTHONDONTWRITEBYTECODE");
  EXPECT_FALSE(is_in(spend_time_in("get_data", "PYTHONDONTWRITEBYTECODE=1", {})));
}

TEST_F(NoBytecodeRule, WithoutThatVariableTheFolderSaysWhetherItIsMended) {
  const Finding refused =
      finding_in(spend_time_in("source_to_code", "PYTHONDONTWRITEBYTECODE=0", {.error = EROFS}));
  EXPECT_EQ(refused.owner, "/venv");
  EXPECT_TRUE(says(refused.evidence, "It cannot write them to /venv"));
  const Finding mended =
      finding_in(spend_time_in("source_to_code", "PYTHONDONTWRITEBYTECODE=0", {.new_files = 9}));
  EXPECT_TRUE(says(mended.evidence, "It has written them now"));
  EXPECT_TRUE(says(mended.fix.commands.at(0), "/bin/python3 -m compileall"));
}

using SlowGcRule = ActivityRule<FindingId::slow_gc>;

TEST_F(SlowGcRule, TheCollectorMayTakeUpToHalfASecond) {
  const auto collect_for = [this](Nanos time) {
    start_python({});
    sample(0s, ThreadState::running, users_line(4), {.is_collecting = true});
    sample(time, ThreadState::running, users_line(5));
    return ready_at(3s);
  };
  const Finding finding = finding_in(collect_for(1s));
  EXPECT_EQ(finding.owner, "/app.py:4");
  EXPECT_EQ(finding.time, 1s);
  EXPECT_TRUE(says(finding.fix.advice, "gc.freeze()"));
  EXPECT_TRUE(is_in(collect_for(500ms)));
  EXPECT_FALSE(is_in(collect_for(499ms)));
}

using SlowComputeRule = ActivityRule<FindingId::slow_compute>;

TEST_F(SlowComputeRule, TheUsersFunctionNeedsATenthOfTheStart) {
  const auto start_of = [this](Nanos total) {
    start_python({});
    sample(0s, ThreadState::running, library_call(users_line(4), "numpy/linalg.py", "svd"));
    sample(1s, ThreadState::sleeping, users_line(5));
    return ready_at(total);
  };
  const Finding finding = finding_in(start_of(10s));
  EXPECT_EQ(finding.owner, "/app.py:4");
  EXPECT_EQ(finding.kind, Finding::Kind::cost);
  EXPECT_TRUE(says(finding.evidence, "numpy.linalg.svd"));
  EXPECT_FALSE(is_in(start_of(11s)));
}

TEST_F(SlowComputeRule, RandomWeightsAreAvoidableAndCountBelowATenth) {
  sample(0s, ThreadState::running, library_call(users_line(4), "torch/nn/init.py", "normal_"));
  sample(1s, ThreadState::sleeping, users_line(5));
  const Finding finding = finding_in(ready_at(11s));
  EXPECT_EQ(finding.kind, Finding::Kind::avoidable);
  EXPECT_TRUE(says(finding.evidence, "The time goes to torch.nn.init.normal_"));
  EXPECT_TRUE(says(finding.fix.advice, "torch.device(\"meta\")"));
}

TEST_F(SlowComputeRule, AnInterpreterWithNoFrameIsNotComputingForTheUser) {
  sample(0s, ThreadState::running, 0);
  EXPECT_FALSE(is_in(ready_at(2s)));
}

using SlowFileReadRule = ActivityRule<FindingId::slow_file_read>;

TEST_F(SlowFileReadRule, GivesTheFileAndItsRateUnlessItCameFromMemory) {
  const auto read_weights = [this](bool is_from_memory) {
    start_python({});
    sample(0s, ThreadState::reading, users_line(4),
           {.object = "/data/weights.bin", .is_from_memory = is_from_memory});
    sample(2s, ThreadState::running, users_line(5), {.bytes_read = 200U << 20U});
    return ready_at(3s);
  };
  const Finding finding = finding_in(read_weights(false));
  EXPECT_EQ(finding.owner, "/data/weights.bin");
  EXPECT_TRUE(says(finding.evidence, format("{} came at {} a second", human_size(200U << 20U),
                                            human_size(100U << 20U))));
  EXPECT_FALSE(is_in(read_weights(true)));
}

class OversubscribedRule : public ActivityRule<FindingId::oversubscribed> {
 protected:
  // The main thread waits a second for one of two cores, while the others run.
  Diagnosis queue(int threads, Nanos total, uint64_t pinned_cores = 0) {
    start_python({});
    sample(0s, ThreadState::queued, users_line(4), {.pinned_cores = pinned_cores});
    for (int thread = 2; thread <= threads; ++thread)
      sample(0s, ThreadState::running, 0, {.thread = thread});
    sample(1s, ThreadState::running, users_line(5));
    return ready_at(total);
  }
};

TEST_F(OversubscribedRule, FewerThreadsAreAdvisedOnlyIfTheRunHasMoreThanCores) {
  const Finding finding = finding_in(queue(3, 2s));
  EXPECT_EQ(finding.owner, "cores");
  EXPECT_TRUE(says(finding.evidence, "3 threads ready for 2 cores"));
  EXPECT_EQ(finding.fix.commands, CommandLines{"export OMP_NUM_THREADS=1"});
  const Finding crowded_out = finding_in(queue(2, 2s));
  EXPECT_TRUE(says(crowded_out.evidence, "other programs"));
  EXPECT_EQ(crowded_out.fix.commands, CommandLines{});
}

TEST_F(OversubscribedRule, APinnedThreadIsToBeSetFree) {
  const Finding finding = finding_in(queue(3, 2s, 1));
  EXPECT_TRUE(says(finding.evidence, "pinned to 1 of the 2 cores"));
  EXPECT_TRUE(says(finding.fix.advice, "taskset"));
}

TEST_F(OversubscribedRule, TheWaitMustBeASixthOfTheStart) {
  EXPECT_TRUE(is_in(queue(3, 6s)));
  EXPECT_FALSE(is_in(queue(3, 7s)));
}

}  // namespace
}  // namespace jitprobe::analysis
