#include "findings/rule_fixtures.h"

namespace jitprobe::analysis {
namespace {

// The main thread of the Python program waits for one child from its first second on.
template <FindingId id>
class ChildRule : public ActivityRule<id> {
 protected:
  void run_child(trace::SampledProcess child, ThreadState state, uint64_t stack) {
    child.pid = child.main_thread = 2;
    child.parent = 1;
    this->add(child);
    this->sample(1s, ThreadState::child, this->users_line(9));
    this->add(trace::Sample{.time = 1s, .pid = 2, .thread = 2, .state = state, .stack = stack});
    this->add(trace::Sample{.time = 3s, .pid = 2, .thread = 2, .state = ThreadState::gone});
    this->sample(3s, ThreadState::running, this->users_line(10));
  }
};

class RepeatedImportsRule : public ChildRule<FindingId::repeated_imports> {
 protected:
  uint64_t importing(uint64_t caller, Text module) {
    return library_call(call(caller, "<frozen importlib._bootstrap>", "_find_and_load"), module,
                        "<module>");
  }

  Diagnosis with_engine_that_imports(Text module, std::vector<Text> variables = {}) {
    start_python({});
    sample(0s, ThreadState::running, importing(users_line(1), "vllm/__init__.py"));
    const uint64_t engine = library_call(0, "vllm/v1/engine/core.py", "run_engine_core");
    run_child({.python = "3.12", .variables = pool().keep_list(std::move(variables))},
              ThreadState::running, importing(engine, module));
    return ready_at(3100ms);
  }
};

TEST_F(RepeatedImportsRule, OnlyWhatAnEarlierProcessImportedCounts) {
  const Finding finding = finding_in(with_engine_that_imports("vllm/__init__.py"));
  EXPECT_EQ(finding.time, 2s);
  EXPECT_TRUE(says(finding.evidence, "so did the engine"));
  EXPECT_EQ(finding.fix.commands, CommandLines{"export VLLM_WORKER_MULTIPROC_METHOD=fork"});
  EXPECT_FALSE(is_in(with_engine_that_imports("vllm/other.py")));
}

TEST_F(RepeatedImportsRule, ASettingThatTheProcessHasIsNotAdvised) {
  const Diagnosis diagnosis =
      with_engine_that_imports("vllm/__init__.py", {"VLLM_WORKER_MULTIPROC_METHOD=fork"});
  EXPECT_EQ(finding_in(diagnosis).fix.commands, CommandLines{});
}

using SlowChildRule = ChildRule<FindingId::slow_child>;

TEST_F(SlowChildRule, AToolIsNamedByItsCommandAndAWorkerIsNoTool) {
  sample(0s, ThreadState::running, users_line(1));
  run_child(
      {.executable = "/bin/nvidia-smi", .command = pool().keep_list({"/bin/nvidia-smi", "-q"})},
      ThreadState::running, 0);
  const Diagnosis diagnosis = ready_at(3100ms);
  EXPECT_EQ(finding_in(diagnosis).title, "it waits for its child nvidia-smi -q");
  EXPECT_EQ(finding_in(diagnosis).where, "/app.py:9");

  start_python({});
  sample(0s, ThreadState::running, users_line(1));
  run_child({.executable = "/bin/python3", .python = "3.12"}, ThreadState::running, users_line(3));
  EXPECT_FALSE(is_in(ready_at(3100ms)));
}

class NativeComputeRule : public ActivityRule<FindingId::slow_compute> {
 protected:
  uint64_t native_call(uint64_t caller, Text binary, Text function) {
    const uint64_t frame = call(caller, "", function, 0);
    add(trace::Code{frame, "", function, binary});
    add(trace::Frames{frame, caller, pool().keep(format("{}:0", frame))});
    return frame;
  }
};

TEST_F(NativeComputeRule, ManySmallFunctionsAddUpUnderTheCallThatEnteredTheirLibrary) {
  const uint64_t pool_thread =
      native_call(native_call(0, "/opt/libapp.so", "set_up"), "/opt/libgomp.so.1", "GOMP_parallel");
  const uint64_t entry = native_call(pool_thread, "/opt/libmesh.so", "mesh_build");
  Nanos time{};
  for (const Text function : {"a", "b", "c", "d", "e", "f", "g", "h", "i", "j"}) {
    sample(time, ThreadState::running, native_call(entry, "/opt/libmesh.so", function));
    time += 200ms;
  }
  const Finding finding = finding_in(ready_at(time));
  EXPECT_EQ(finding.owner, "/opt/libmesh.so");
  EXPECT_TRUE(says(finding.evidence,
                   "2.00 s is in libmesh.so, under mesh_build, called from set_up in libapp.so"));
}

class DiskRule : public ActivityRule<FindingId::slow_file_read> {
 protected:
  Diagnosis read_for_two_seconds(uint64_t bytes, uint64_t disk_bytes_a_second) {
    start_python({});
    sample(0s, ThreadState::reading, users_line(1), {.object = "/data/weights"});
    sample(2s, ThreadState::running, users_line(2), {.bytes_read = bytes});
    add(trace::DiskRate{"/data/weights", disk_bytes_a_second, 1s});
    return ready_at(2100ms);
  }
};

TEST_F(DiskRule, TheDisksOwnRateDecidesTheFixAndAFewKibAreNoFinding) {
  constexpr uint64_t mib = 1 << 20;
  const Finding wasteful = finding_in(read_for_two_seconds(200 * mib, 1000 * mib));
  EXPECT_TRUE(says(wasteful.evidence, "came at 100.0 MiB a second"));
  EXPECT_EQ(wasteful.fix.commands, CommandLines{"cat /data/weights >/dev/null &"});
  EXPECT_TRUE(says(finding_in(read_for_two_seconds(200 * mib, 120 * mib)).fix.advice,
                   "the disk is the limit"));
  EXPECT_FALSE(is_in(read_for_two_seconds(8192, 120 * mib)));
}

}  // namespace
}  // namespace jitprobe::analysis
