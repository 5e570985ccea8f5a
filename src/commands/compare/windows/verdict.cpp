// No CUDA call is seen on Windows. The evidence of JIT is an entry in the private cache, or a
// failure that only CUDA_DISABLE_PTX_JIT brings about.
#include "commands/compare/observer.h"
#include "commands/compare/windows/program_files.h"
#include "cuda/variables/driver_settings.h"
#include "cuda/variables/names.h"
#include "findings/advice/settings.h"
#include "findings/jit/changing_input.h"
#include "support/text.h"

namespace jitprobe::commands::compare {
namespace {

using namespace analysis;
namespace name = variant_name;

bool failed(const VariantResult* result) {
  return result != nullptr && result->status == VariantResult::Status::failed;
}

NewEntries entries_of(const VariantResult* result) {
  return result == nullptr || result->new_entries.empty() ? NewEntries()
                                                          : result->new_entries.back();
}

// Those of the first variant that compiled without being forced to.
NewEntries unforced_entries(const Comparison& comparison) {
  for (const std::string_view each : {name::cold, name::all_cold, name::as_is, name::warm}) {
    const VariantResult* result = comparison.find(each);
    if (entries_of(result).shows_jit() &&
        !has_finding(result->typical_run().findings, FindingId::forced_jit))
      return entries_of(result);
  }
  return {};
}

// Whether the variant failed although the program runs without that variant's switch.
bool fails_only_in(std::string_view variant, const Comparison& comparison) {
  return failed(comparison.find(variant)) &&
         std::ranges::any_of(std::array{name::cold, name::warm, name::cache_disabled, name::as_is},
                             [&](std::string_view each) { return worked(comparison.find(each)); });
}

bool has_seen_driver(const Comparison& comparison) {
  return std::ranges::any_of(comparison.variants, [](const VariantResult& result) {
    return entries_of(&result).count != 0 ||
           std::ranges::any_of(result.runs,
                               [](const Diagnosis& run) { return run.jit != JitStatus::no_cuda; });
  });
}

void add_jit_findings(const NewEntries& entries, const ProgramFiles& files, Findings& findings) {
  const bool can_match = !entries.ptx_hashes.empty();
  std::set<std::string> unexplained = files.compiled;
  for (Finding finding : files.predicted) {
    if (finding.id != FindingId::jit || (can_match && unexplained.erase(finding.owner) == 0))
      continue;
    finding.observed = can_match;
    if (can_match) finding.evidence += " The cache entries that a run added hold its PTX.";
    findings.push_back(std::move(finding));
  }
  for (const std::string& path : unexplained) {
    findings.push_back({FindingId::jit,
                        Finding::Kind::avoidable,
                        path,
                        format("the driver compiled PTX from {}", base_name(path)),
                        "The cache entries that a run added hold its PTX, though the file should "
                        "need no compile on this GPU.",
                        {"see whether a script or the program sets CUDA_FORCE_PTX_JIT, or loads "
                         "that PTX itself."}});
  }
  if (!findings.empty() && !files.has_ownerless_ptx) return;
  findings.push_back(
      {FindingId::jit,
       Finding::Kind::avoidable,
       std::string(unknown_owner),
       "the driver compiles PTX whose file is unknown",
       can_match ? "A run added cache entries whose PTX is in none of the files that it was seen "
                   "to load. The program may read it from a file, or generate it."
                 : "No cache entry could be read for its PTX, and no file that was loaded is known "
                   "to need a compile on this GPU.",
       {"give the program's folder to jitprobe inspect, with --gpu and the name of your GPU."}});
}

// Why the runs do not prove that nothing is compiled; empty if they do.
std::string doubt_about_no_jit(const Comparison& comparison, const ProgramFiles& files) {
  if (comparison.baseline() == nullptr) return "no variant worked";
  if (!has_seen_driver(comparison)) return "no run was seen to load the driver, nvcuda.dll";
  if (!worked(comparison.find(name::jit_disabled)) || !worked(comparison.find(name::cold)))
    return "that takes a cold and a jit-disabled run that both finish";
  // On a warm cache that a script has chosen, jit-disabled passes too.
  const bool uses_private_cache = entries_of(comparison.find(name::forced_jit)).shows_jit();
  const bool obeys_variables =
      fails_only_in(name::forced_jit, comparison) && !has_finding(files.predicted, FindingId::jit);
  return uses_private_cache || obeys_variables
             ? ""
             : "no forced-jit run showed that the variables and the private cache reach the driver";
}

std::string judge_dependence(Comparison& comparison, const NewEntries& entries,
                             const ProgramFiles& files) {
  const bool fails_without = fails_only_in(name::jit_disabled, comparison);
  if (entries.shows_jit() || fails_without) {
    comparison.depends_on_jit = true;
    Findings& findings = comparison.findings;
    add_jit_findings(entries, files, findings);
    std::set<std::string> owners;
    for (const Finding& finding : findings) owners.insert(finding.owner);
    owners.erase(std::string(unknown_owner));
    comparison.jit_owners.assign(owners.begin(), owners.end());
    // The runs cannot split the time between several files.
    if (const VariantResult* cold = comparison.find(name::cold);
        cold != nullptr && findings.size() == 1)
      findings.front().time =
          std::max(extra_time(*cold, comparison.find(name::warm)).value_or(Nanos{}), Nanos{});
    return format(
        "It depends on JIT{}: {}.",
        owners.empty() ? ""
                       : format(", {}through {}", findings.front().observed ? "" : "probably ",
                                file_names(owners)),
        fails_without
            ? "with JIT forbidden and an empty cache, it fails"
            : format("a run added {} to its cache", counted(entries.count, "entry", "entries")));
  }
  const std::string doubt = doubt_about_no_jit(comparison, files);
  if (doubt.empty()) {
    comparison.depends_on_jit = false;
    return "It does not depend on JIT: it also runs with JIT forbidden and an empty cache.";
  }
  comparison.findings.push_back(
      {FindingId::incomplete,
       Finding::Kind::mistake,
       std::string(unknown_owner),
       "the runs could not show whether it compiles",
       format("The reason is that {}.", doubt),
       {"compare the program itself and not a script or launcher, with all the standard variants. "
        "jitprobe inspect predicts JIT from the files alone."}});
  return format("Whether it depends on JIT is unknown: {}.", doubt);
}

std::string judge_future_gpu(Comparison& comparison, const ProgramFiles& files) {
  const VariantResult* forced = comparison.find(name::forced_jit);
  if (forced == nullptr) return "";
  const std::string lacking = file_names(files.without_portable_ptx);
  std::string doubt = "forced JIT did not finish";
  if (fails_only_in(name::forced_jit, comparison)) {
    if (!lacking.empty()) {
      comparison.survives_future_gpu = false;
      return format(
          "It would not run on a future GPU: it fails from PTX alone, and code in {} has no "
          "portable PTX.",
          lacking);
    }
    doubt =
        "it fails from PTX alone, but NVIDIA's libraries may be the cause, and they choose other "
        "code on other GPUs";
  } else if (worked(forced) && !entries_of(forced).shows_jit()) {
    doubt = "forced JIT compiled nothing that was seen";
  } else if (worked(forced) && !lacking.empty()) {
    doubt = format("code in {} has no portable PTX, and it may use that", lacking);
  } else if (worked(forced)) {
    comparison.survives_future_gpu = true;
    return format("The code that ran would run on a future GPU: from PTX alone a run takes {}.",
                  human_time(median(forced->totals())));
  }
  return format("Whether it would run on a future GPU is unknown: {}.", doubt);
}

// Keeps those about the user's variables that can matter to this program, with what they cost.
void add_variable_findings(Comparison& comparison) {
  const VariantResult* as_is = comparison.find(name::as_is);
  if (as_is == nullptr || !has_seen_driver(comparison)) return;
  const Findings& all = as_is->typical_run().findings;
  const Nanos extra = extra_time(*as_is, comparison.find(name::warm)).value_or(Nanos{});
  for (Finding finding : all) {
    const bool is_forced = finding.id == FindingId::forced_jit;
    const bool is_uncached = finding.id == FindingId::cache_disabled;
    if (is_uncached && comparison.depends_on_jit == false) continue;
    if (finding.id == FindingId::jit_disabled && !failed(as_is)) continue;
    if ((is_forced || finding.id == FindingId::jit_disabled) &&
        fails_only_in(name::as_is, comparison)) {
      finding.kind = Finding::Kind::failure;
      finding.observed = true;
      finding.evidence += " It fails with that, and runs without.";
    } else if (extra > Nanos{} &&
               (is_forced || (is_uncached && !has_finding(all, FindingId::forced_jit)))) {
      finding.time = extra;
      finding.observed = true;
      if (is_forced) finding.kind = Finding::Kind::avoidable;
      finding.evidence +=
          format(" A run takes {} longer than without it on a warm cache.", human_time(extra));
    }
    comparison.findings.push_back(std::move(finding));
  }
}

void add_cache_findings(Comparison& comparison, const NewEntries& entries) {
  const auto environment = os::Environment::inherited();
  if (const uint64_t limit = read_driver_settings(environment.views()).cache_limit;
      entries.bytes > limit) {
    comparison.findings.push_back({FindingId::cache_too_small, Finding::Kind::recurring,
                                   std::string(variable::cache_max_size),
                                   "the cache is too small, so every start compiles again",
                                   format("Its limit is {}, and one run added {}.",
                                          human_size(limit), human_size(entries.bytes)),
                                   advise_larger_cache(limit)});
  }
  const VariantResult* warm = comparison.find(name::warm);
  if (worked(warm) && std::ranges::all_of(warm->new_entries, &NewEntries::shows_jit)) {
    comparison.findings.push_back(changing_input_finding(
        {.owner = std::string(unknown_owner)},
        "On a cache that earlier runs had filled, each run still added new entries."));
  }
}

}  // namespace

JitVerdict judge_runs(Comparison& comparison) {
  const NewEntries entries = unforced_entries(comparison);
  const ProgramFiles files = inspect_program(comparison, entries);
  JitVerdict verdict{judge_dependence(comparison, entries, files),
                     judge_future_gpu(comparison, files)};
  // A load error that `inspect` predicts is worth naming only for a program that does fail.
  if (comparison.baseline() == nullptr) {
    std::ranges::copy_if(
        files.predicted, std::back_inserter(comparison.findings),
        [](const Finding& finding) { return finding.kind == Finding::Kind::failure; });
  }
  add_variable_findings(comparison);
  add_cache_findings(comparison, entries);
  sort_findings(comparison.findings);
  return verdict;
}

}  // namespace jitprobe::commands::compare
