#include "commands/compare/jit_verdict.h"

#include "commands/compare/program_files.h"
#include "cuda/image/vendor.h"
#include "cuda/variables/driver_settings.h"
#include "cuda/variables/names.h"
#include "findings/advice/settings.h"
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

bool has_shown_jit(const VariantResult* result) {
  return result != nullptr && result->typical_run().jit == JitStatus::seen;
}

// Whether the variant failed although the program runs without that variant's switch.
bool fails_only_in(std::string_view variant, const Comparison& comparison) {
  const VariantResult* result = comparison.find(variant);
  return result != nullptr && result->status == VariantResult::Status::failed &&
         std::ranges::any_of(std::array{name::cold, name::warm, name::cache_disabled, name::as_is},
                             [&](std::string_view each) { return worked(comparison.find(each)); });
}

// Why runs that gave only clues do not prove that nothing is compiled; empty if they do.
std::string_view doubt_about_no_jit(const Comparison& comparison, const ProgramFiles& files) {
  const VariantResult* cold = comparison.find(name::cold);
  if (!worked(comparison.find(name::jit_disabled)) || !worked(cold))
    return "that takes a cold and a jit-disabled run that both finish";
  // On a warm cache that a script has chosen, jit-disabled passes too.
  const bool obeys_variables = !cold->typical_run().has_assumed_variables ||
                               has_shown_jit(comparison.find(name::forced_jit)) ||
                               (fails_only_in(name::forced_jit, comparison) &&
                                !has_finding(files.predicted, FindingId::jit));
  return obeys_variables
             ? ""
             : "no forced-jit run showed that the variables and the private cache reach the driver";
}

std::string judge_jit(Comparison& comparison, const ProgramFiles& files) {
  std::set<std::string> owners =
      owners_of(comparison.find(name::jit_disabled), FindingId::jit_disabled);
  const bool fails_without = !owners.empty() || (comparison.has_only_clues() &&
                                                 fails_only_in(name::jit_disabled, comparison));
  bool seen_without = false;
  for (const std::string_view each :
       {name::as_is, name::cold, name::warm, name::cache_disabled, name::jit_disabled}) {
    const VariantResult* result = comparison.find(each);
    // With only clues, a file that is loaded may get a finding though its code never runs.
    if (result != nullptr && result->typical_run().has_only_clues && !has_shown_jit(result))
      continue;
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
  if (fails_without) {
    comparison.depends_on_jit = true;
    return "It depends on JIT: with JIT forbidden and an empty cache, it fails.";
  }
  if (comparison.has_only_clues()) {
    const std::string_view doubt = doubt_about_no_jit(comparison, files);
    if (!doubt.empty()) return format("Whether it depends on JIT is unknown: {}.", doubt);
    seen_without = true;
  }
  if (!seen_without)
    return "Whether it depends on JIT is unknown: no variant that worked showed its CUDA calls.";
  comparison.depends_on_jit = false;
  return worked(comparison.find(name::jit_disabled))
             ? "It does not depend on JIT: it also runs with JIT forbidden and an empty cache."
             : "It does not depend on JIT: nothing was compiled or read from the cache.";
}

std::string judge_future(Comparison& comparison, const ProgramFiles& files) {
  const VariantResult* forced = comparison.find(name::forced_jit);
  if (forced == nullptr) return "";
  std::set<std::string> lacking = owners_of(forced, FindingId::no_image);
  for (const VariantResult& result : comparison.variants) {
    if (result.runs.empty()) continue;
    const auto& owners = result.typical_run().without_portable_ptx;
    lacking.insert(owners.begin(), owners.end());
  }
  if (!files.without_portable_ptx.empty() && !fails_only_in(name::forced_jit, comparison)) {
    return format(
        "Whether it would run on a future GPU is unknown: code in {} has no portable PTX, and it "
        "may use that.",
        file_names(files.without_portable_ptx));
  }
  lacking.insert(files.without_portable_ptx.begin(), files.without_portable_ptx.end());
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
  const LedgerRow& compiles = run.ledger[Category::jit_compile];
  std::vector<OwnerShare> shares = compiles.owners;
  if (shares.empty() && run.has_only_clues)
    shares.push_back({.owner = std::string(unknown_owner), .time = compiles.time});
  for (const OwnerShare& share : shares) {
    comparison.findings.push_back(
        changing_input_finding({.owner = share.owner, .time = share.time},
                               "On a cache that earlier runs had filled, each run still compiled "
                               "it and added new entries."));
  }
}

// What the as-is run would have shown by itself, had its calls been seen.
void settle_clues(Comparison& comparison, const ProgramFiles& files) {
  Findings& findings = comparison.findings;
  std::erase_if(findings, [&](const Finding& finding) {
    return (finding.id == FindingId::incomplete && comparison.depends_on_jit) ||
           (is_jit(finding) && comparison.depends_on_jit == false);
  });
  // A load error that `inspect` predicts is worth naming only for a program that does fail.
  if (comparison.baseline() == nullptr) {
    std::ranges::copy_if(files.predicted, std::back_inserter(findings), [](const Finding& finding) {
      return finding.kind == Finding::Kind::failure;
    });
  }
  const VariantResult* as_is = comparison.find(name::as_is);
  if (as_is == nullptr || as_is->typical_run().processes.empty()) return;
  const std::vector<std::string>& entries = as_is->typical_run().processes.front().variables;
  const std::vector<std::string_view> variables(entries.begin(), entries.end());
  const DriverSettings settings = read_driver_settings(variables);
  const auto blame = [&](FindingId id, Finding::Kind kind, std::string_view culprit,
                         std::string_view effect, Fix fix) {
    if (culprit.empty() || has_finding(findings, id)) return;
    findings.push_back(
        {.id = id,
         .kind = kind,
         .owner = std::string(culprit),
         .title = format("{} {}", culprit, effect),
         .evidence = format("The process had {}.", assignment_in(variables, culprit)),
         .fix = std::move(fix),
         .observed = false});
  };
  const bool fails = fails_only_in(name::as_is, comparison);
  blame(FindingId::forced_jit, fails ? Finding::Kind::failure : Finding::Kind::recurring,
        settings.force_jit, "makes every start compile", advise_unset(settings.force_jit));
  if (fails)
    blame(FindingId::jit_disabled, Finding::Kind::failure, settings.disable_jit,
          "forbids the compile that it needs", advise_unset(settings.disable_jit));
  if (comparison.depends_on_jit == true)
    blame(FindingId::cache_disabled, Finding::Kind::recurring, settings.disable_cache,
          "turns the cache off, so every start compiles again",
          advise_unset(settings.disable_cache));
  if (equal_ignoring_case(find_value(variables, variable::module_loading).value_or(""), "EAGER"))
    blame(FindingId::eager_loading, Finding::Kind::recurring, variable::module_loading,
          "loads kernels that may never run", advise_lazy_loading());
  const VariantResult* cold = comparison.find(name::cold);
  if (cold != nullptr && cold->typical_run().new_cache_bytes > settings.cache_limit)
    blame(FindingId::cache_too_small, Finding::Kind::recurring, variable::cache_max_size,
          "is less than one start adds to the cache", advise_larger_cache(settings.cache_limit));
  sort_findings(findings);
}

}  // namespace

JitVerdict judge_runs(Comparison& comparison) {
  const bool has_only_clues = comparison.has_only_clues();
  const ProgramFiles files = has_only_clues ? inspect_program(comparison) : ProgramFiles();
  add_findings(comparison);
  JitVerdict verdict{judge_jit(comparison, files), judge_future(comparison, files)};
  if (has_only_clues) settle_clues(comparison, files);
  return verdict;
}

bool shows_in_clues(FindingId id) {
  using Id = FindingId;
  constexpr std::array shown{Id::jit,
                             Id::forced_jit,
                             Id::jit_disabled,
                             Id::no_image,
                             Id::ptx_too_new,
                             Id::driver_too_old,
                             Id::cache_disabled,
                             Id::cache_too_small,
                             Id::cache_unwritable,
                             Id::changing_input,
                             Id::eager_loading,
                             Id::misspelt_variable,
                             Id::incomplete};
  return std::ranges::count(shown, id) != 0;
}

}  // namespace jitprobe::commands::compare
