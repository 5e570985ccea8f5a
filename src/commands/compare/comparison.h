// All that `compare` says. Every output format is made from this.
#pragma once

#include "commands/compare/fixes/plan.h"
#include "commands/compare/variants.h"
#include "cuda/cache/location.h"
#include "findings/diagnosis.h"
#include "support/host.h"
#include "support/lists.h"
#include "support/statistics.h"
#include "support/time.h"
#include "timeline/category.h"

namespace jitprobe::commands::compare {

struct VariantResult {
  enum class Status : uint8_t { not_run, ok, failed, timed_out, invalid };

  Variant variant;
  Status status = Status::not_run;
  std::string problem;
  std::vector<analysis::Diagnosis>
      runs;               // Unless the status is ok, only the run that ended the variant.
  Samples last_requests;  // How long --request took each time, in the last run.

  bool is_timed() const { return status == Status::ok || status == Status::timed_out; }
  Samples totals() const { return transformed(runs, &analysis::Diagnosis::total); }
  const analysis::Diagnosis& typical_run() const;
};

struct Comparison {
  std::vector<std::string> command;
  cache::Location users_cache;  // What the program uses without `compare`.
  std::vector<VariantResult> variants;
  bool interrupted = false;
  std::optional<Plan> plan;  // Of --fixes.

  std::optional<bool> depends_on_jit;
  std::vector<std::string> jit_owners;
  std::optional<Nanos> cache_saves;  // Zero if the difference is within the noise.
  std::optional<Nanos> all_caches_save;

  std::optional<bool> survives_future_gpu;
  std::vector<std::string> verdict;
  analysis::Findings findings;

  const VariantResult* find(std::string_view name) const;

  // Whether the driver's calls were hidden, so that JIT shows only by its effects.
  bool has_only_clues() const;

  // What the others are measured against: as-is, or else the first variant that worked.
  const VariantResult* baseline() const;
};

inline bool worked(const VariantResult* result) {
  return result != nullptr && result->status == VariantResult::Status::ok;
}

// "a.so and b.so"
std::string file_names(const std::set<std::string>& paths);

// Of a file with what a program printed.
std::string last_line_of(const std::string& path);

// `output` is the file with what the program printed.
void add_run(VariantResult& result, analysis::Diagnosis run, const std::string& output);

// How much slower than `baseline`: zero within the noise, nothing unless both worked.
std::optional<Nanos> extra_time(const VariantResult& result, const VariantResult* baseline);

// Whether more runs of this variant would change no answer.
bool is_settled(const VariantResult& result, const Comparison& comparison);

// Adds the answers, verdict and findings once the runs are in.
void conclude(Comparison& comparison);

// Whether only a gross gap between the two could have shown.
bool has_too_few_runs(const VariantResult& result, const VariantResult& baseline);

}  // namespace jitprobe::commands::compare
