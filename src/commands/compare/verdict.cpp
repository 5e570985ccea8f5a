#include "commands/compare/comparison.h"
#include "commands/diff/difference.h"
#include "cuda/image/vendor.h"
#include "cuda/variables/names.h"
#include "findings/advice/settings.h"
#include "findings/jit/changing_input.h"
#include "support/text.h"

namespace jitprobe::commands::compare {
namespace {

using namespace analysis;
using Status = VariantResult::Status;
namespace name = variant_name;

bool worked(const VariantResult* result) {
  return result != nullptr && result->status == Status::ok;
}

std::set<std::string> owners_of(const VariantResult* result, FindingId id) {
  std::set<std::string> owners;
  if (result == nullptr) return owners;
  for (const Finding& finding : result->typical_run().findings) {
    if (finding.id == id) owners.insert(finding.owner);
  }
  return owners;
}

std::string names_of(const std::set<std::string>& paths) {
  std::vector<std::string> names(paths.size());
  std::ranges::transform(paths, names.begin(), base_name);
  return listed(names);
}

std::string judge_jit(Comparison& comparison) {
  std::set<std::string> owners =
      owners_of(comparison.find(name::jit_disabled), FindingId::jit_disabled);
  const bool fails_without = !owners.empty();
  bool seen_without = false;
  for (const std::string_view each :
       {name::as_is, name::cold, name::warm, name::cache_disabled, name::jit_disabled}) {
    const VariantResult* result = comparison.find(each);
    owners.merge(owners_of(result, FindingId::jit));
    owners.merge(owners_of(result, FindingId::jit_by_design));
    seen_without |= worked(result) && result->typical_run().jit == JitStatus::none;
  }
  comparison.jit_owners.assign(owners.begin(), owners.end());
  if (!owners.empty()) {
    comparison.depends_on_jit = Answer::yes;
    return format(
        "It depends on JIT, through {}{}.", names_of(owners),
        fails_without ? ": with JIT forbidden and an empty cache, that fails to load" : "");
  }
  if (!seen_without)
    return "Whether it depends on JIT is unknown: no variant that worked showed its CUDA calls.";
  comparison.depends_on_jit = Answer::no;
  return worked(comparison.find(name::jit_disabled))
             ? "It does not depend on JIT: it also runs with JIT forbidden and an empty cache."
             : "It does not depend on JIT: nothing was compiled or read from the cache.";
}

std::string judge_cache(Comparison& comparison) {
  const VariantResult* cold = comparison.find(name::cold);
  const VariantResult* warm = comparison.find(name::warm);
  if (cold == nullptr || warm == nullptr) return "";
  comparison.cache_saves = extra_time(*cold, warm);
  if (!comparison.cache_saves)
    return "What the cache saves is unknown, since a cold or a warm start did not finish.";
  if (comparison.depends_on_jit == Answer::yes && *comparison.cache_saves <= Nanos{} &&
      cold->runs.size() < fewest_runs_to_rank) {
    comparison.cache_saves.reset();
    return format(
        "What the cache saves is unknown: a gap this small takes {} runs to tell from noise.",
        fewest_runs_to_rank);
  }
  // Without JIT the cache is not used, so a difference can only be chance.
  if (comparison.depends_on_jit == Answer::no || *comparison.cache_saves <= Nanos{}) {
    comparison.cache_saves = Nanos{};
    return "The cache saves nothing that these runs can tell from noise.";
  }
  return format("The cache saves {} on each start after the first.",
                human_time(*comparison.cache_saves));
}

std::string judge_all_caches(Comparison& comparison) {
  const VariantResult* cold = comparison.find(name::all_cold);
  const VariantResult* warm = comparison.find(name::all_warm);
  if (cold == nullptr || warm == nullptr || !cold->variant.is_standard ||
      !warm->variant.is_standard)
    return "";
  comparison.all_caches_save = extra_time(*cold, warm);
  if (!comparison.all_caches_save)
    return "What all caches save is unknown, since all-cold or all-warm did not finish.";
  if (*comparison.all_caches_save <= Nanos{})
    return "All caches together save nothing that these runs can tell from noise.";
  return format("All caches together, the frameworks' and Python's bytecode too, save {}.",
                human_time(*comparison.all_caches_save));
}

void judge_fixes(Comparison& comparison) {
  const size_t lines_before = comparison.verdict.size();
  for (const VariantResult& result : comparison.variants) {
    if (result.variant.fix_commands.empty()) continue;
    const auto extra = extra_time(result, comparison.find(name::as_is));
    std::string outcome =
        extra ? "does not help, as far as these runs can tell" : "could not be measured";
    if (extra && *extra < Nanos{}) {
      outcome = "saves " + human_time(-*extra);
      std::ranges::copy(result.variant.fix_commands,
                        std::back_inserter(comparison.helpful_commands));
    }
    comparison.verdict.push_back(format("{} {}.", result.variant.name, outcome));
  }
  if (comparison.verdict.size() == lines_before)
    comparison.verdict.emplace_back(
        "No finding has a fix that is only variables, so none was tried.");
}

std::string judge_future(Comparison& comparison) {
  const VariantResult* forced = comparison.find(name::forced_jit);
  if (forced == nullptr) return "";
  std::set<std::string> lacking = owners_of(forced, FindingId::no_image);
  for (const VariantResult& result : comparison.variants) {
    if (result.runs.empty()) continue;
    const auto& owners = result.typical_run().without_portable_ptx;
    lacking.insert(owners.begin(), owners.end());
  }
  std::set<std::string> own = lacking;
  std::erase_if(own, image::is_vendor_library);
  if (!own.empty()) {
    comparison.survives_future_gpu = Answer::no;
    return format(
        "It would not run on a future GPU: code that it uses from {} has no portable PTX.",
        names_of(own));
  }
  if (!lacking.empty()) {
    return format(
        "Whether it would run on a future GPU is unknown: code that it uses from {} has no "
        "portable PTX, but NVIDIA's libraries choose other code on other GPUs.",
        names_of(lacking));
  }
  if (!worked(forced) || forced->typical_run().jit != JitStatus::seen) {
    return format("Whether it would run on a future GPU is unknown: forced JIT {}.",
                  worked(forced) ? "compiled nothing that was seen" : "did not finish");
  }
  comparison.survives_future_gpu = Answer::yes;
  return format("The code that ran would run on a future GPU: from PTX alone it starts in {}.",
                human_time(median(forced->totals())));
}

void add_users_cache(Comparison& comparison) {
  const UsersCache& cache = comparison.users_cache;
  if (comparison.depends_on_jit != Answer::yes) return;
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

void add_findings(Comparison& comparison) {
  // The cold run comes first, so that the jit finding has the time of a compile.
  for (const std::string_view each :
       {name::cold, name::as_is, name::warm, name::cache_disabled, name::eager, name::debugger}) {
    const VariantResult* result = comparison.find(each);
    if (result == nullptr) continue;
    for (const Finding& finding : result->typical_run().findings) {
      const bool is_planted =
          each != name::as_is && !is_jit(finding) && finding.id != FindingId::debugger;
      const bool is_about_the_copy = finding.id == FindingId::cache_cold;
      const bool is_known =
          std::ranges::any_of(comparison.findings, [&finding](const Finding& other) {
            return other.id == finding.id && base_name(other.owner) == base_name(finding.owner);
          });
      if (!is_planted && !is_about_the_copy && !is_known) comparison.findings.push_back(finding);
    }
  }
  const VariantResult* warm = comparison.find(name::warm);
  const auto added_entries = [](const Diagnosis& run) {
    return has_finding(run.findings, FindingId::cache_cold);
  };
  if (!worked(warm) || !std::ranges::all_of(warm->runs, added_entries)) return;
  const Diagnosis& run = warm->typical_run();
  for (const OwnerShare& share : run.ledger[Category::jit_compile].owners) {
    comparison.findings.push_back(
        changing_input_finding({.owner = share.owner, .time = share.time},
                               "On a cache that earlier runs had filled, each run still compiled "
                               "it and added new entries."));
  }
}

}  // namespace

void conclude(Comparison& comparison) {
  comparison.verdict = {judge_jit(comparison), judge_cache(comparison),
                        judge_all_caches(comparison), judge_future(comparison)};
  std::erase(comparison.verdict, "");
  if (comparison.tried_fixes) judge_fixes(comparison);
  const VariantResult* debugged = comparison.find(name::debugger);
  if (worked(debugged) && comparison.baseline() != debugged) {
    const diff::Difference difference =
        diff::find_difference(comparison.baseline()->typical_run(), debugged->typical_run());
    std::ranges::copy(difference.explanation, std::back_inserter(comparison.verdict));
  }
  add_findings(comparison);
  add_users_cache(comparison);
}

}  // namespace jitprobe::commands::compare
