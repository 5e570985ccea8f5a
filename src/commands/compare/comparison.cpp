#include "commands/compare/comparison.h"

#include "commands/diff/difference.h"
#include "findings/catalogue.h"
#include "support/text.h"

namespace jitprobe::commands::compare {
namespace {

using namespace analysis;
std::string describe_failure(const Diagnosis& run, std::string_view last_words) {
  if (!run.findings.empty() && run.findings.front().kind == Finding::Kind::failure) {
    return format("{} [{}]", run.findings.front().title,
                  analysis::name_of(run.findings.front().id));
  }
  const std::string words = last_words.empty() ? "" : format(": {}", last_words);
  if (run.target.signal) return format("ended by signal {}{}", *run.target.signal, words);
  if (run.target.status.value_or(0) != 0)
    return format("exit status {}{}", *run.target.status, words);
  return run.notes.empty() ? "it ended while it was still starting" : run.notes.front();
}

}  // namespace

Samples VariantResult::totals() const {
  Samples samples(runs.size());
  std::ranges::transform(runs, samples.begin(), &Diagnosis::total);
  return samples;
}

Nanos VariantResult::median_of(Category category) const {
  Samples samples(runs.size());
  std::ranges::transform(runs, samples.begin(),
                         [category](const Diagnosis& run) { return run.ledger[category].time; });
  return median(samples);
}

const Diagnosis& VariantResult::typical_run() const {
  return *std::ranges::min_element(runs, {}, [middle = median(totals())](const Diagnosis& run) {
    return std::chrono::abs(run.total - middle);
  });
}

const VariantResult* Comparison::find(std::string_view name) const {
  const auto found = std::ranges::find_if(
      variants, [name](const VariantResult& each) { return each.variant.name == name; });
  return found == variants.end() || found->runs.empty() ? nullptr : &*found;
}

const VariantResult* Comparison::baseline() const {
  const auto found = std::ranges::find(variants, VariantResult::Status::ok, &VariantResult::status);
  return found == variants.end() ? nullptr : &*found;
}

void add_run(VariantResult& result, Diagnosis run, std::string_view last_words) {
  // Where the private cache lies says nothing about the user's.
  std::erase_if(run.findings, [](const Finding& finding) {
    return finding.id == FindingId::cache_ephemeral || finding.id == FindingId::cache_slow;
  });
  using Status = VariantResult::Status;
  result.status = Status::ok;
  if (run.target.timed_out) {
    result.status = Status::timed_out;
    result.problem = run.still_running.empty()
                         ? "it hit the time limit; for a program that never exits, use --until"
                         : "it hit the time limit while " + run.still_running.front().description;
  } else if (diff::has_failed(run)) {
    result.status = Status::failed;
    result.problem = describe_failure(run, last_words);
  }
  if (result.status != Status::ok) result.runs.clear();
  result.runs.push_back(std::move(run));
}

std::optional<Nanos> extra_time(const VariantResult& result, const VariantResult* baseline) {
  using Status = VariantResult::Status;
  if (baseline == nullptr || baseline->status != Status::ok || result.status != Status::ok)
    return std::nullopt;
  return differ(result.totals(), baseline->totals())
             ? median(result.totals()) - median(baseline->totals())
             : Nanos{};
}

}  // namespace jitprobe::commands::compare
