// The part of `compare` that each system does in its own way. Linux records each run with the
// probe. Windows sees only a run's time, its DLLs and what it adds to the cache.
#pragma once

#include <memory>

#include "commands/compare/comparison.h"
#include "record/launch/plan.h"

namespace jitprobe::commands::compare {

// While one lives, Ctrl-C ends the program that is being run, and not jitprobe.
class Observer {
 public:
  virtual ~Observer() = default;

  // The signal that has asked jitprobe to end, or 0.
  virtual int interruption() = 0;

  // Runs the program once, with its private cache in `cache`. It gives nothing if the run was
  // interrupted, or if it marks `result` as invalid or failed.
  virtual std::optional<analysis::Diagnosis> run(const launch::LaunchPlan& plan,
                                                 const std::string& cache,
                                                 VariantResult& result) = 0;
};

std::unique_ptr<Observer> make_observer(const std::string& users_cache);

[[noreturn]] void end_as_interrupted(int signal);

// What this system's runs can show.
std::vector<analysis::FindingId> findings_within_sight();

// A sentence for each, which is empty if it was not asked.
struct JitVerdict {
  std::string dependence;
  std::string future;
};

// Also sets those answers in `comparison`, with the owners and the findings.
JitVerdict judge_runs(Comparison& comparison);

}  // namespace jitprobe::commands::compare
