// Records one run of `compare`.
#pragma once

#include <memory>

#include "commands/compare/comparison.h"
#include "record/launch/launcher.h"

namespace jitprobe::commands::compare {

// While one lives, Ctrl-C ends the program that is being run, and not jitprobe.
class Observer {
 public:
  explicit Observer(std::string users_cache);

  // The signal that has asked jitprobe to end, or 0.
  int interruption();

  // Runs the program once, with its private cache in `cache`. It gives nothing if the run was
  // interrupted, or if it marks `result` as invalid or failed.
  std::optional<analysis::Diagnosis> run(const launch::LaunchPlan& plan, const std::string& cache,
                                         VariantResult& result);

 private:
  std::optional<analysis::Diagnosis> record(const launch::LaunchPlan& plan,
                                            const std::string& cache, VariantResult& result);
  bool has_users_cache_grown_since(Nanos wall_time) const;

  std::string users_cache_;
  std::unique_ptr<launch::Launcher> launcher_;
  int interruption_ = 0;
};

}  // namespace jitprobe::commands::compare
