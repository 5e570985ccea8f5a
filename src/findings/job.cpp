#include "findings/job.h"

#include <algorithm>
#include <utility>

#include "findings/catalogue.h"
#include "support/statistics.h"
#include "support/text.h"
#include "trace/thresholds.h"

namespace jitprobe::analysis {
namespace {

template <class Value>
Nanos median_over(const std::vector<Rank>& ranks, Value value) {
  Samples samples(ranks.size());
  std::ranges::transform(ranks, samples.begin(), value);
  return median(std::move(samples));
}

// The first of `candidates` that one of the two is.
template <class Value>
Value first_among(std::initializer_list<Value> candidates, Value a, Value b) {
  return *std::ranges::find_if(candidates, [&](Value each) { return each == a || each == b; });
}

JitStatus combined(JitStatus a, JitStatus b) {
  using enum JitStatus;
  return first_among({seen, unknown, none, no_cuda}, a, b);
}

StartOutcome combined(StartOutcome a, StartOutcome b) {
  using enum StartOutcome;
  return first_among({failed, still_starting, unknown, ready}, a, b);
}

Nanos time_waiting_for_peers(const Activities& activities) {
  return time_of(activities, ActivityKind::network_wait) +
         time_of(activities, ActivityKind::gpu_wait);
}

void add_spread(Job& job) {
  const Rank& slowest = job.ranks[job.slowest];
  job.fastest_total = std::ranges::min_element(job.ranks, {}, &Rank::total)->total;
  job.median_total = median_over(job.ranks, &Rank::total);
  const Nanos lag = slowest.total - job.median_total;
  Nanos most_lost{};
  for (const Category row : all_categories) {
    job.median_ledger[row] =
        median_over(job.ranks, [row](const Rank& rank) { return rank.ledger[row]; });
    const Nanos lost = slowest.ledger[row] - job.median_ledger[row];
    if (lost <= most_lost || lag < threshold::lag_in(job.median_total)) continue;
    most_lost = lost;
    job.straggles_in = row;
  }
}

Activities one_of_each_kind(const Activities& largest_first) {
  Activities kinds;
  for (const ActivityTotal& activity : largest_first) {
    const auto known = std::ranges::find(kinds, activity.kind, &ActivityTotal::kind);
    if (known == kinds.end()) {
      kinds.push_back(activity);
    } else {
      known->time += activity.time;
    }
  }
  std::ranges::stable_sort(kinds, std::greater{}, &ActivityTotal::time);
  return kinds;
}

std::string describe_problem(const Diagnosis& rank) {
  if (has_failure(rank.findings)) return rank.findings.front().title;
  if (rank.failure && !rank.failure->exception.empty())
    return format("it raised {}", rank.failure->exception);
  if (rank.target.timed_out) return "it timed out";
  if (rank.target.signal) return format("it was ended by signal {}", *rank.target.signal);
  if (rank.target.status.value_or(0) != 0)
    return format("it exited with status {}", *rank.target.status);
  if (rank.outcome == StartOutcome::failed) return "it failed";
  return rank.complete ? "" : "its trace is incomplete";
}

// The measure is the ranks that were clearly faster. A rank that failed may only have left early.
std::optional<Lag> find_lag(const Job& job) {
  const Rank& late = job.ranks[job.awaited.value_or(job.slowest)];
  const Nanos margin = threshold::lag_in(late.total);
  std::vector<const Rank*> others;
  for (const Rank& rank : job.ranks) {
    if (&rank != &late && !rank.failed && (job.awaited || rank.total + margin <= late.total))
      others.push_back(&rank);
  }
  std::optional<Lag> lag;
  for (const ActivityTotal& activity : others.empty() ? Activities() : late.activities) {
    Samples times;
    for (const Rank* rank : others) times.push_back(time_of(rank->activities, activity.kind));
    const Nanos usual = median(std::move(times));
    if (!lag || activity.time - usual > lag->activity.time - lag->usual) lag = {activity, usual};
  }
  return lag;
}

}  // namespace

void JobMerger::add(const std::string& trace_name, Diagnosis rank) {
  const bool failed = has_failure(rank.findings) || rank.target.status.value_or(0) != 0 ||
                      rank.outcome == StartOutcome::failed;
  missed_until_ |= rank.missed_until;
  Rank summary{trace_name, rank.host, rank.rank, rank.total, rank.complete, failed, rank.outcome};
  summary.ledger = times_of(rank.ledger);
  summary.activities = one_of_each_kind(rank.activities);
  summary.processes = rank.processes;
  summary.problem = describe_problem(rank);
  job_.ranks.push_back(std::move(summary));
  jit_ = combined(jit_, rank.jit);
  for (const Gpu& gpu : rank.gpus) {
    if (std::ranges::count(gpus_, gpu) == 0) gpus_.push_back(gpu);
  }
  for (Finding& finding : rank.findings) {
    // Duplicates are counted anew over all ranks together.
    if (finding.id != FindingId::duplicate_jit) merge(std::move(finding));
  }
  for (const std::string& note : std::exchange(rank.damage, {})) ++notes_[note];
  for (const std::string& note : rank.notes) ++notes_[note];
  for (const std::string& sentence : std::exchange(rank.failed_children, {})) ++notes_[sentence];
  duplicates_.add(rank.compiled);
  const Nanos work = rank.total - time_waiting_for_peers(rank.activities);
  if (rank.is_sampled && work > busiest_.work)
    busiest_ = {job_.ranks.size() - 1, work, rank.activities};
  if (job_.ranks.size() > 1 && rank.total <= slowest_.total) return;
  job_.slowest = job_.ranks.size() - 1;
  slowest_ = std::move(rank);
}

// Of equal findings from several ranks, the one that cost most is kept.
void JobMerger::merge(Finding finding) {
  // Each rank may have a cache of its own, and that is still one finding.
  const bool is_about_cache = type_of(finding.id).is_about_cache;
  const auto [entry, is_new] = findings_.try_emplace(
      {name_of(finding.id), is_about_cache ? "" : finding.owner, finding.title});
  Finding& merged = entry->second;
  std::vector<size_t> ranks = std::move(merged.ranks);
  if (ranks.empty() || ranks.back() != job_.ranks.size() - 1)
    ranks.push_back(job_.ranks.size() - 1);
  if (is_new || finding.time > merged.time) merged = std::move(finding);
  merged.ranks = std::move(ranks);
}

// Ranks that meet all end together, so the slowest may only have been waiting for the busiest.
void JobMerger::follow_wait_to_busiest(Diagnosis& slowest) {
  const Nanos waiting = time_waiting_for_peers(slowest.activities);
  if (!slowest.is_sampled ||
      busiest_.work - (slowest.total - waiting) < std::max(threshold::slow_activity, waiting / 2))
    return;
  job_.awaited = busiest_.rank;
  slowest.activities = std::move(busiest_.activities);
  const Nanos rest = slowest.total - job_.ranks[busiest_.rank].total;
  if (rest > Nanos{})
    slowest.activities.push_back({ActivityKind::network_wait, rest, "", "other ranks"});
  std::ranges::stable_sort(slowest.activities, std::greater{}, &ActivityTotal::time);
}

Diagnosis JobMerger::finish() && {
  Diagnosis diagnosis = std::move(slowest_);
  follow_wait_to_busiest(diagnosis);
  add_spread(job_);
  job_.lag = find_lag(job_);
  diagnosis.complete = std::ranges::all_of(job_.ranks, &Rank::complete);
  for (const Rank& rank : job_.ranks) diagnosis.outcome = combined(diagnosis.outcome, rank.outcome);
  diagnosis.missed_until = missed_until_;
  diagnosis.jit = jit_;
  diagnosis.gpus = std::move(gpus_);
  diagnosis.findings = duplicates_.findings();
  for (Finding& finding : diagnosis.findings)
    finding.time = std::min(finding.time, diagnosis.total);
  for (auto& [key, finding] : findings_) {
    std::vector<std::string> names;
    constexpr size_t most_named = 3;
    for (const size_t index : finding.ranks) {
      if (names.size() < most_named) names.push_back(name_of(job_.ranks[index]));
    }
    if (finding.ranks.size() > most_named)
      names.push_back(format("{} more", finding.ranks.size() - most_named));
    finding.evidence += finding.ranks.size() == job_.ranks.size()
                            ? format(" All {} ranks have this.", job_.ranks.size())
                            : format(" Seen in {}.", listed(names));
    diagnosis.findings.push_back(std::move(finding));
  }
  sort_findings(diagnosis.findings);
  diagnosis.notes.clear();
  for (const auto& [note, count] : notes_)
    diagnosis.notes.push_back(format("In {}: {}", counted(count, "rank"), note));
  diagnosis.job = std::move(job_);
  return diagnosis;
}

std::string name_of(const Rank& rank) {
  if (rank.rank.empty()) return rank.trace;
  return format("rank {}{}{}", rank.rank, rank.host.empty() ? "" : " on ", rank.host);
}

}  // namespace jitprobe::analysis
