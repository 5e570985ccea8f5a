#include "commands/compare/comparison.h"

#include "commands/diff/difference.h"
#include "findings/catalogue.h"
#include "os/mapped_file.h"
#include "support/text.h"
#include "trace/signals.h"

namespace jitprobe::commands::compare {
namespace {

using namespace analysis;

std::string describe_failure(const Diagnosis& run, std::string_view last_words) {
  if (!run.findings.empty() && run.findings.front().kind == Finding::Kind::failure) {
    return format("{} [{}]", run.findings.front().title,
                  analysis::name_of(run.findings.front().id));
  }
  if (run.unfinished)
    return format("it was still {} at --until; try --until {}", run.unfinished->doing,
                  shell_word(run.unfinished->better_until));
  const std::string words = last_words.empty() ? "" : format(": {}", last_words);
  if (run.target.signal) return format("ended by signal {}{}", *run.target.signal, words);
  if (run.target.status.value_or(0) != 0)
    return format("exit status {}{}", trace::describe_status(run.target.status.value_or(0)), words);
  if (!run.damage.empty()) return run.damage.front();
  return run.notes.empty() ? "it ended while it was still starting" : run.notes.front();
}

}  // namespace

std::string last_line_of(const std::string& path) {
  const os::MappedFile output(path);
  const std::string_view all = trimmed(output.content());
  return masked(first(after(all, all.rfind('\n') + 1), 200));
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

bool Comparison::has_only_clues() const {
  return std::ranges::any_of(variants, [](const VariantResult& result) {
    return std::ranges::any_of(result.runs, &Diagnosis::has_only_clues);
  });
}

const VariantResult* Comparison::baseline() const {
  const auto found = std::ranges::find(variants, VariantResult::Status::ok, &VariantResult::status);
  return found == variants.end() ? nullptr : &*found;
}

void add_run(VariantResult& result, Diagnosis run, const std::string& output) {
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
    result.problem = describe_failure(run, last_line_of(output));
  }
  if (result.status != Status::ok) result.runs.clear();
  result.runs.push_back(std::move(run));
}

bool is_settled(const VariantResult& result, const Comparison& comparison) {
  const VariantResult* baseline = comparison.baseline();
  if (baseline == nullptr || result.status != VariantResult::Status::ok) return true;
  const auto is_decided = [baseline](const VariantResult& own) {
    return &own == baseline || own.status != VariantResult::Status::ok ||
           differ_beyond_doubt(own.totals(), baseline->totals());
  };
  if (!result.variant.is_standard && &result != baseline) return is_decided(result);
  const auto is_waiting = [&](const VariantResult& other) {
    return !other.variant.is_standard && !is_decided(other);
  };
  if (&result == baseline && std::ranges::any_of(comparison.variants, is_waiting)) return false;

  // Beside a gross gap, a small one between two slow variants is no part of the verdict.
  bool is_slow = false;
  bool is_fast = false;
  for (const VariantResult& other : comparison.variants) {
    if (other.status != VariantResult::Status::ok ||
        !differ_beyond_doubt(result.totals(), other.totals()))
      continue;
    is_slow |= is_far_above(result.totals(), other.totals());
    is_fast |= is_far_above(other.totals(), result.totals());
  }
  const bool is_only_a_baseline =
      &result == baseline && comparison.variants.size() > 1 &&
      std::ranges::count(comparison.variants, true,
                         [](const auto& each) { return each.variant.is_standard; }) <= 1;
  return is_slow || is_only_a_baseline || (is_fast && result.runs.size() >= fewest_runs_to_rank);
}

bool has_too_few_runs(const VariantResult& result, const VariantResult& baseline) {
  return std::min(result.runs.size(), baseline.runs.size()) < fewest_runs_to_rank;
}

std::optional<Nanos> extra_time(const VariantResult& result, const VariantResult* baseline) {
  using Status = VariantResult::Status;
  if (baseline == nullptr || baseline->status != Status::ok || result.status != Status::ok)
    return std::nullopt;
  return result.variant.has_helped || differ(result.totals(), baseline->totals())
             ? median(result.totals()) - median(baseline->totals())
             : Nanos{};
}

}  // namespace jitprobe::commands::compare
