// Runs the program with some changes laid over it. All that those need lies in a temporary folder.
#pragma once

#include "commands/compare/fixes/private_caches.h"
#include "commands/compare/fixes/python_overlay.h"
#include "commands/compare/observer.h"
#include "os/temporary_folder.h"

namespace jitprobe::commands::compare {

enum class Caches : uint8_t { empty, kept };

// The runs of the program with one list of changes.
struct Series {
  Changes changes;
  Caches caches = Caches::kept;
  VariantResult result;
  std::vector<Timing> timings;
  Nanos wall_time{};  // Of the last run, with its analysis.
  // For the last change, what PythonOverlay::lines_of gave.
  std::optional<std::vector<std::string>> lines;
  bool always_adds_files = false;  // To the caches, however full they are.

  bool is_usable() const { return result.status == VariantResult::Status::ok; }
};

class Workbench {
 public:
  Workbench(const launch::LaunchPlan& plan, const std::string& users_cache);

  int interruption() { return observer_.interruption(); }
  const PrivateCaches& kept_caches() const { return kept_; }
  size_t runs() const { return runs_; }

  // Whether the user's next start finds most of what the kept caches hold.
  bool has_users_caches();

  // Makes the copy of a file that a change needs. Returns why that failed, or nothing.
  std::optional<std::string> bake(const analysis::Candidate& change,
                                  const std::vector<analysis::Gpu>& gpus, Nanos limit);

  // Adds one run, as the caches happen to be.
  void run(Series& series, std::optional<Nanos> limit = {});

  // Adds one that counts. If a run adds to caches that should be full, another takes its place.
  void measure(Series& series, std::optional<Nanos> limit = {});

 private:
  void apply(const analysis::Candidate& change, const PrivateCaches& caches,
             launch::LaunchPlan& plan, Variant& variant) const;
  void use_baked_copy(const std::string& original, launch::LaunchPlan& plan) const;
  std::string baked_copy_of(const std::string& original) const;

  // First, so that signals stay blocked until the folder is gone.
  Observer observer_;
  os::TemporaryFolder folder_;
  const launch::LaunchPlan& plan_;
  PrivateCaches kept_;
  PrivateCaches empty_;
  size_t runs_ = 0;
};

}  // namespace jitprobe::commands::compare
