#include "commands/compare/observer.h"
#include "cuda/image/vendor.h"
#include "findings/jit/changing_input.h"
#include "support/text.h"

namespace jitprobe::commands::compare {
namespace {

using namespace analysis;
namespace name = variant_name;

std::set<std::string> owners_of(const VariantResult* result, FindingId id) {
  std::set<std::string> owners;
  if (result == nullptr) return owners;
  for (const Finding& finding : result->typical_run().findings) {
    if (finding.id == id) owners.insert(finding.owner);
  }
  return owners;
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
    comparison.depends_on_jit = true;
    return format(
        "It depends on JIT, through {}{}.", file_names(owners),
        fails_without ? ": with JIT forbidden and an empty cache, that fails to load" : "");
  }
  if (!seen_without)
    return "Whether it depends on JIT is unknown: no variant that worked showed its CUDA calls.";
  comparison.depends_on_jit = false;
  return worked(comparison.find(name::jit_disabled))
             ? "It does not depend on JIT: it also runs with JIT forbidden and an empty cache."
             : "It does not depend on JIT: nothing was compiled or read from the cache.";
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
    comparison.survives_future_gpu = false;
    return format(
        "It would not run on a future GPU: code that it uses from {} has no portable PTX.",
        file_names(own));
  }
  if (!lacking.empty()) {
    return format(
        "Whether it would run on a future GPU is unknown: code that it uses from {} has no "
        "portable PTX, but NVIDIA's libraries choose other code on other GPUs.",
        file_names(lacking));
  }
  if (!worked(forced) || forced->typical_run().jit != JitStatus::seen) {
    return format("Whether it would run on a future GPU is unknown: forced JIT {}.",
                  worked(forced) ? "compiled nothing that was seen" : "did not finish");
  }
  comparison.survives_future_gpu = true;
  return format("The code that ran would run on a future GPU: from PTX alone it starts in {}.",
                human_time(median(forced->totals())));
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

JitVerdict judge_runs(Comparison& comparison) {
  add_findings(comparison);
  return {judge_jit(comparison), judge_future(comparison)};
}

}  // namespace jitprobe::commands::compare
