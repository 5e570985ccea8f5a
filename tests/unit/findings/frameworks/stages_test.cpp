#include "findings/rule_fixtures.h"

namespace jitprobe::analysis {
namespace {

using SlowCompileRule = ActivityRule<FindingId::slow_compile>;

TEST_F(SlowCompileRule, AWarmCompileIsSplitIntoItsStages) {
  const auto trace_for = [this](Nanos time) {
    start_python({});
    const uint64_t dynamo =
        library_call(users_line(5), "torch/_dynamo/convert_frame.py", "_compile");
    sample(0s, ThreadState::running,
           library_call(dynamo, "torch/_inductor/codecache.py", "torch_key"));
    sample(500ms, ThreadState::running, dynamo);
    return ready_at(500ms + time);
  };
  const Finding finding = finding_in(trace_for(3s));
  EXPECT_TRUE(says(finding.evidence, "3.00 s went to tracing and 0.50 s to cache look-up"));
  EXPECT_EQ(finding.where, "/app.py:5");
  EXPECT_FALSE(is_in(trace_for(1s)));
}

TEST_F(SlowCompileRule, AFixThatLeavesStepsOutHasAllTheirTime) {
  start_python({});
  const auto runner = [this](Text function) {
    return library_call(users_line(5), "vllm/v1/worker/gpu_model_runner.py", function);
  };
  sample(0s, ThreadState::running,
         library_call(runner("profile_run"), "torch/_dynamo/convert_frame.py", "_compile"));
  sample(3s, ThreadState::running, runner("capture_model"));
  sample(7s, ThreadState::running, runner("load_model"));
  const Finding finding = finding_in(ready_at(9s));
  EXPECT_EQ(finding.time, 7s);
  EXPECT_TRUE(says(finding.evidence, "these steps: capturing CUDA graphs; the compile"));
}

class XlaTuningRule : public ActivityRule<FindingId::autotuning> {
 protected:
  Diagnosis compile_with(std::vector<Text> variables) {
    start_python(std::move(variables));
    const uint64_t jit =
        library_call(users_line(5), "jax/_src/compiler.py", "compile_or_get_cached");
    sample(0s, ThreadState::futex, library_call(jit, "jax/_src/compiler.py", "backend_compile"));
    add(trace::Range{.time = 1s,
                     .pid = 1,
                     .thread = 1,
                     .name = "XlaPass:#name=autotuner,module=jit_f#",
                     .end = 8s});
    return ready_at(10s);
  }
};

TEST_F(XlaTuningRule, ItsRangeTellsTuningFromTheRestAndTheFixIsAFlagThatIsNotSetYet) {
  const Finding finding = finding_in(compile_with({}));
  EXPECT_EQ(finding.time, 7s);
  EXPECT_TRUE(says(finding.fix.commands.at(0), "--xla_gpu_enable_triton_gemm=false"));
  const Finding next =
      finding_in(compile_with({"XLA_FLAGS=--a --xla_gpu_enable_triton_gemm=false"}));
  EXPECT_TRUE(says(next.fix.commands.at(0), "--xla_gpu_autotune_level=0"));
}

class NvrtcRule : public ActivityRule<FindingId::runtime_compiler> {
 protected:
  Diagnosis compile_for(Text asker_function) {
    start_python({});
    sample(0s, ThreadState::running, users_line(5));
    span(SpanKind::runtime_compile, 1s, 3s,
         {.call = "nvrtcCompileProgram",
          .caller = "/lib/libcudnn_engines.so.9",
          .asker = "/lib/libtorch_cuda.so",
          .asker_function = asker_function});
    span(SpanKind::cache_miss, 1001ms, 1002ms);
    add(trace::CacheState{.path = "/cache", .entries = 1, .new_entries = 1});
    return ready_at(3s);
  }
};

TEST_F(NvrtcRule, TheFunctionThatAskedTellsAttentionFromTheRestOfCudnn) {
  EXPECT_EQ(finding_in(compile_for("_ZN2at6native24_cudnn_attention_forwardE")).fix.commands,
            CommandLines{"torch.backends.cuda.enable_cudnn_sdp(False)"});
  const Finding other = finding_in(compile_for("_ZN2at6native17cudnn_convolutionE"));
  EXPECT_TRUE(other.fix.commands.empty());
  EXPECT_FALSE(says(other.fix.advice, "benchmark"));
}

TEST_F(NvrtcRule, AMissCountsTowardsTheDriversCacheWhichStandsBehindItsCause) {
  const Diagnosis diagnosis = compile_for("");
  EXPECT_GT(the_finding(FindingId::cache_cold, diagnosis).time, 1900ms);
  EXPECT_EQ(diagnosis.findings.at(0).id, FindingId::runtime_compiler);
}

class GeneratedPtxRule : public ActivityRule<FindingId::jit> {
 protected:
  void compile(Text file, Nanos start, uint64_t address = 0) {
    span(SpanKind::module_load, start, start + 1s,
         {.call = "cuModuleLoad",
          .file = file,
          .address = address,
          .caller = "/lib/libsolver.so",
          .entries = "compute_80@8.0"});
    span(SpanKind::jit_compile, start + 1ms, start + 999ms);
  }
};

TEST_F(GeneratedPtxRule, BelongsToTheLibraryThatLoadedItAndIsNeverBaked) {
  compile("/tmp/kernel.ptx", 1s);
  add(trace::GeneratedFile{"/tmp/kernel.ptx"});
  const Finding finding = finding_in(result());
  EXPECT_EQ(finding.owner, "/lib/libsolver.so");
  EXPECT_TRUE(finding.fix.bake_command.empty() && finding.fix.commands.empty());

  start_python({});
  compile("/tmp/kernel.ptx", 1s);
  EXPECT_FALSE(finding_in(result()).fix.bake_command.empty());
}

TEST_F(GeneratedPtxRule, WarmComesFirstOnlyWhereSeveralCoresCanShareTheWork) {
  const auto fix_for = [this](uint64_t modules) {
    start_python({});
    for (uint64_t index = 1; index <= modules; ++index)
      compile("/lib/libsolver.so", 1s * index, index);
    return finding_in(ready_at(10s)).fix;
  };
  EXPECT_TRUE(says(fix_for(4).quick_advice, "in about 2.00 s on 2 cores"));
  EXPECT_EQ(fix_for(1).warm_command, "");
}

TEST(Order, TheTimeAtStakeLeadsAndACauseStandsBeforeItsEffect) {
  using enum FindingId;
  using Kind = Finding::Kind;
  Findings findings{
      {.id = slow_imports, .kind = Kind::needed, .time = 9s},
      {.id = slow_gc, .kind = Kind::avoidable, .time = 1s},
      {.id = recompiles, .kind = Kind::cost, .time = 3s},
      {.id = framework_cache, .kind = Kind::avoidable, .time = 4s, .cause = recompiles},
      {.id = autotuning, .kind = Kind::cost, .time = 5s},
      {.id = no_image, .kind = Kind::failure}};
  sort_findings(findings);
  std::vector<FindingId> ids;
  for (const Finding& finding : findings) ids.push_back(finding.id);
  EXPECT_EQ(
      ids, (std::vector{no_image, autotuning, recompiles, framework_cache, slow_gc, slow_imports}));
}

class EndOfStart : public ActivityRule<FindingId::slow_compute> {
 protected:
  // Three seconds lie between the first kernel and one more event.
  Nanos total_with(bool loops, SpanKind last, Nanos length) {
    start_python({});
    sample(0s, ThreadState::running, users_line(1));
    span(SpanKind::launch, 990ms, 1s);
    for (Nanos time = 1s; loops && time < 4s; time += 100ms)
      add(trace::DriverCalls{.time = time,
                             .pid = 1,
                             .thread = 1,
                             .kind = trace::CallKind::sync,
                             .busy = 1ms,
                             .count = 9});
    span(last, 4s, 4s + length);
    add(trace::SamplingEnd{.time = 6s});
    return diagnose(finish({.time = 6s})).total;
  }
};

TEST_F(EndOfStart, ASteadyLoopIsNoPartOfItUnlessRealStartingFollows) {
  EXPECT_EQ(total_with(true, SpanKind::context, 200ms), 1s);
  EXPECT_EQ(total_with(true, SpanKind::module_load, 10ms), 1s);
  EXPECT_EQ(total_with(true, SpanKind::module_load, 1s), 5s);
  EXPECT_EQ(total_with(false, SpanKind::context, 200ms), 4200ms);
}

}  // namespace
}  // namespace jitprobe::analysis
