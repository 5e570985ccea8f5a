#include <cerrno>

#include "cuda/frameworks/lookup.h"
#include "findings/rule_fixtures.h"

namespace jitprobe::analysis {
namespace {

class FrameworkCacheRule : public ActivityRule<FindingId::framework_cache> {
 protected:
  Diagnosis compile_with_triton(trace::FrameworkCache cache, Text variable = "HOME=/home/me") {
    start_python({"TRITON_CACHE_DIR=/kernels", variable});
    sample(0s, ThreadState::running,
           library_call(users_line(5), "triton/compiler/compiler.py", "compile"));
    cache.framework = "Triton";
    cache.path = "/kernels";
    add(cache);
    return ready_at(2s);
  }
};

TEST_F(FrameworkCacheRule, ACacheIsAtFaultOnlyIfItGainedFiles) {
  const Finding finding = finding_in(compile_with_triton({.new_files = 3}));
  EXPECT_EQ(finding.owner, "/kernels");
  EXPECT_EQ(finding.title, "the cache of Triton was empty");
  EXPECT_EQ(finding.time, 2s);
  EXPECT_TRUE(says(finding.evidence, "added 3 files to /kernels"));
  EXPECT_FALSE(is_in(compile_with_triton({.old_files = 3})));
}

TEST_F(FrameworkCacheRule, EachStateOfTheFolderHasItsOwnTitle) {
  const auto title_for = [this](const trace::FrameworkCache& cache) {
    return finding_in(compile_with_triton(cache)).title;
  };
  EXPECT_EQ(title_for({.old_files = 1, .new_files = 1}),
            "the cache of Triton did not have the code");
  EXPECT_EQ(title_for({.error = EACCES}), "the cache of Triton cannot be written");
  EXPECT_EQ(title_for({.new_files = 1, .ephemeral_storage = "container"}),
            "the cache of Triton was empty, and will not last");
}

TEST_F(FrameworkCacheRule, ASwitchThatTurnsTheCacheOffIsToBeUnset) {
  EXPECT_EQ(finding_in(compile_with_triton({}, "TRITON_ALWAYS_COMPILE=1")).fix.commands,
            CommandLines{"unset TRITON_ALWAYS_COMPILE"});
  EXPECT_FALSE(is_in(compile_with_triton({}, "TRITON_ALWAYS_COMPILE=0")));
}

class RecompilesRule : public ActivityRule<FindingId::recompiles> {
 protected:
  // JAX compiles once for each line given.
  Diagnosis compile_at(const std::vector<int>& lines) {
    start_python({});
    std::map<int, uint64_t> callers;
    Nanos time{};
    for (const int line : lines) {
      if (!callers.contains(line)) callers[line] = users_line(line);
      sample(time, ThreadState::running,
             library_call(callers[line], "jax/_src/compiler.py", "compile_or_get_cached"));
      sample(time + 900ms, ThreadState::running, callers[line]);
      time += 1s;
    }
    return ready_at(time);
  }

  Diagnosis give_nvrtc_four_times(Text program, Text caller = "") {
    start_python({});
    sample(0s, ThreadState::running, users_line(8));
    for (const Nanos start : {0s, 1s, 2s, 3s})
      span(SpanKind::runtime_compile, start, start + 900ms,
           {.call = "nvrtcCompileProgram", .caller = caller, .name = program});
    return ready_at(4s);
  }
};

TEST_F(RecompilesRule, TakesFourCompilesFromOneCaller) {
  const Finding finding = finding_in(compile_at({5, 5, 5, 5}));
  EXPECT_EQ(finding.owner, "/app.py:5");
  EXPECT_TRUE(says(finding.evidence, "at least 4 compiles"));
  EXPECT_TRUE(says(finding.fix.advice, "JAX_EXPLAIN_CACHE_MISSES"));
  EXPECT_FALSE(is_in(compile_at({5, 5, 5, 6})));
}

TEST_F(RecompilesRule, ProgramsOfNvrtcAreTheSameOnlyIfTheUserNamedThemAlike) {
  const Diagnosis diagnosis = give_nvrtc_four_times("scale.cu");
  EXPECT_EQ(finding_in(diagnosis).title, "NVRTC compiles scale.cu again and again");
  EXPECT_TRUE(the_finding(FindingId::runtime_compiler, diagnosis).is_implied);
  EXPECT_FALSE(is_in(give_nvrtc_four_times("default_program")));
  EXPECT_FALSE(is_in(give_nvrtc_four_times("conv.cu", "/libcudnn_engines_runtime_compiled.so.9")));
}

class AutotuningRule : public ActivityRule<FindingId::autotuning> {
 protected:
  void tune_with_triton(Text variable = "HOME=/home/me") {
    start_python({"TRITON_CACHE_DIR=/kernels", variable});
    sample(0s, ThreadState::running,
           library_call(users_line(7), "triton/runtime/autotuner.py", "_bench"));
  }

  // Four times, the program reads a timer on the GPU. Before some of those, it loads new code.
  Diagnosis time_kernels(int loads) {
    start_python({});
    sample(0s, ThreadState::running, users_line(7));
    for (int trial = 0; trial < 4; ++trial) {
      const Nanos start = trial * 1s;
      if (trial < loads) span(SpanKind::module_load, start, start + 100ms, {.entries = "sm_90"});
      add(trace::DriverCalls{start + 200ms, 1, 1, trace::CallKind::timing, "", 500ms, 1});
    }
    return ready_at(4s);
  }
};

TEST_F(AutotuningRule, TritonIsToldToKeepItsResultsUnlessItDoes) {
  tune_with_triton();
  const Finding finding = finding_in(ready_at(2s));
  EXPECT_EQ(finding.owner, "/app.py:7");
  EXPECT_EQ(finding.kind, Finding::Kind::avoidable);
  EXPECT_EQ(finding.fix.commands, CommandLines{"export TRITON_CACHE_AUTOTUNING=1"});

  tune_with_triton("TRITON_CACHE_AUTOTUNING=1");
  add(trace::FrameworkCache{
      .framework = pool().keep(tuning_record_of("Triton")), .path = "/kernels", .new_files = 1});
  EXPECT_TRUE(says(finding_in(ready_at(2s)).fix.advice, "it has kept the results"));
}

TEST_F(AutotuningRule, AnUnknownTunerLoadsNewCodeForEachTimingAndATrainingLoopDoesNot) {
  const Finding finding = finding_in(time_kernels(4));
  EXPECT_EQ(finding.title, "the program tries out kernels to find the fastest");
  EXPECT_FALSE(finding.observed);
  EXPECT_FALSE(is_in(time_kernels(1)));
}

}  // namespace
}  // namespace jitprobe::analysis
