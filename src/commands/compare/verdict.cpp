#include "commands/compare/comparison.h"
#include "commands/compare/jit_verdict.h"
#include "commands/diff/difference.h"
#include "cuda/variables/names.h"
#include "findings/advice/settings.h"
#include "support/text.h"

namespace jitprobe::commands::compare {
namespace {

using namespace analysis;
namespace name = variant_name;

std::string judge_cache(Comparison& comparison) {
  const VariantResult* cold = comparison.find(name::cold);
  const VariantResult* warm = comparison.find(name::warm);
  if (cold == nullptr || warm == nullptr) return "";
  comparison.cache_saves = extra_time(*cold, warm);
  if (!comparison.cache_saves)
    return "What the cache saves is unknown, since a cold or a warm start did not finish.";
  if (comparison.depends_on_jit == true && *comparison.cache_saves <= Nanos{} &&
      cold->runs.size() < fewest_runs_to_rank) {
    comparison.cache_saves.reset();
    return format(
        "What the cache saves is unknown: a gap this small takes {} runs to tell from noise.",
        fewest_runs_to_rank);
  }
  // Without JIT the cache is not used, so a difference can only be chance.
  if (comparison.depends_on_jit == false || *comparison.cache_saves <= Nanos{}) {
    comparison.cache_saves = Nanos{};
    return "The cache saves nothing that these runs can tell from noise.";
  }
  return format("The cache saves {} on each start after the first.",
                human_time(*comparison.cache_saves));
}

std::string judge_all_caches(Comparison& comparison) {
  const VariantResult* cold = comparison.find(name::all_cold);
  const VariantResult* warm = comparison.find(name::all_warm);
  if (cold == nullptr || warm == nullptr) return "";
  comparison.all_caches_save = extra_time(*cold, warm);
  if (!comparison.all_caches_save)
    return "What all caches save is unknown, since all-cold or all-warm did not finish.";
  if (*comparison.all_caches_save <= Nanos{})
    return "All caches together save nothing that these runs can tell from noise.";
  return format("All caches together, the frameworks' and Python's bytecode too, save {}.",
                human_time(*comparison.all_caches_save));
}

void add_users_cache(Comparison& comparison) {
  const cache::Location& cache = comparison.users_cache;
  if (comparison.depends_on_jit != true) return;
  if (cache.is_on_network) {
    comparison.verdict.push_back(
        format("Your own cache, {}, is on a network file system, so it may be slower than the "
               "local copy in the table.",
               cache.folder));
  }
  if (cache.problem.empty()) return;
  comparison.verdict.emplace_back(
      "Your own cache cannot be written, which the copy in the table hides: a real start may be "
      "cold every time.");
  comparison.findings.push_back(
      {FindingId::cache_unwritable, Finding::Kind::recurring,
       cache.folder.empty() ? std::string(variable::cache_path) : cache.folder,
       "your own cache cannot be written", cache.problem, advise_other_cache()});
}

}  // namespace

std::string file_names(const std::set<std::string>& paths) {
  return listed(transformed(paths, [](auto& path) { return std::string(base_name(path)); }));
}

void conclude(Comparison& comparison) {
  const JitVerdict jit = judge_runs(comparison);
  comparison.verdict = {jit.dependence, judge_cache(comparison), judge_all_caches(comparison),
                        jit.future};
  std::erase(comparison.verdict, "");

  const VariantResult* debugged = comparison.find(name::debugger);
  if (worked(debugged) && comparison.baseline() != debugged) {
    const diff::Difference difference =
        diff::find_difference(comparison.baseline()->typical_run(), debugged->typical_run());
    std::ranges::copy(difference.explanation, std::back_inserter(comparison.verdict));
  }
  add_users_cache(comparison);
}

}  // namespace jitprobe::commands::compare
