#include "commands/report/ranks.h"

#include "findings/job.h"
#include "support/text.h"

namespace jitprobe::commands::report {
namespace {

using namespace render;
using namespace analysis;

std::string describe_lag(const Lag& lag) {
  const bool is_unseen = lag.activity.kind == ActivityKind::unknown;
  return format("it spent {} {}, against {} in the faster ranks", human_time(lag.activity.time),
                is_unseen ? "outside CUDA's steps" : describe_doing(lag.activity),
                human_time(lag.usual));
}

std::string describe_pace(const Job& job) {
  const Rank& slowest = job.ranks[job.slowest];
  if (job.awaited && job.lag) {
    return format("The others waited for {}: {}. The times below are of that rank.",
                  name_of(job.ranks[*job.awaited]), describe_lag(*job.lag));
  }
  if (job.lag) {
    return format(
        "The slowest is {}: {}. The fastest took {}, and the median {}. The times below are of the "
        "slowest.",
        name_of(slowest), describe_lag(*job.lag), human_time(job.fastest_total),
        human_time(job.median_total));
  }
  Nanos fastest = slowest.total;
  size_t working = 0;
  for (const Rank& rank : job.ranks) {
    if (rank.failed) continue;
    fastest = std::min(fastest, rank.total);
    ++working;
  }
  std::string below = format("The times below are of the slowest, {}.", name_of(slowest));
  if (working < 2) return below;
  return format("The {}ranks are about equal, from {} to {}. {}",
                working == job.ranks.size() ? "" : "other ", human_time(fastest),
                human_time(slowest.total), below);
}

Bars bars_of_rank(const Rank& rank) {
  Bars bars{.total = rank.total};
  for (const ActivityNames& kind : activity_kinds)
    bars.bars.push_back(
        {std::string(kind.label), time_of(rank.activities, kind.kind), "", kind.id});
  return bars;
}

}  // namespace

std::string describe_ranks(const Job& job) {
  const auto has_problem = [](const Rank& rank) { return !rank.problem.empty(); };
  const auto count = static_cast<uint64_t>(std::ranges::count_if(job.ranks, has_problem));
  if (count == 0) return describe_pace(job);
  const Rank& rank = *std::ranges::find_if(job.ranks, has_problem);
  return format("{} {} ({}). {}",
                count == 1 ? "One rank failed or is incomplete:"
                           : format("{} ranks failed or are incomplete. The first is", count),
                name_of(rank), rank.problem, describe_pace(job));
}

Section ranks_section(const Job& job) {
  constexpr size_t most_drawn = 12;
  const std::vector<const Rank*> noted = ranks_of_note(job);
  std::vector<const Rank*> ranks;
  ranks.reserve(job.ranks.size());
  for (const Rank& rank : job.ranks) ranks.push_back(&rank);
  std::ranges::stable_sort(ranks, {}, [&noted](const Rank* rank) {
    return std::tuple(std::ranges::count(noted, rank) == 0, rank->problem.empty(), -rank->total);
  });
  Stacks stacks;
  Table table{"rank", number_column("seconds"), "its largest part", "problem"};
  table.most_shown = most_drawn;
  for (const Rank* rank : ranks) {
    table.rows.push_back(
        {name_of(*rank), in_seconds(rank->total),
         rank->activities.empty() ? "" : std::string(names_of(rank->activities.front().kind).label),
         warning_cell(rank->problem)});
    if (stacks.rows.size() < most_drawn)
      stacks.rows.emplace_back(name_of(*rank) + (rank->failed ? ", failed" : ""),
                               bars_of_rank(*rank));
  }
  return {"The ranks", {stacks, table}, Section::Role::detail};
}

std::vector<const Rank*> ranks_of_note(const Job& job) {
  std::vector<const Rank*> ranks;
  const auto add = [&ranks](const Rank& rank) {
    if (std::ranges::count(ranks, &rank) == 0) ranks.push_back(&rank);
  };
  const auto failed = std::ranges::find_if(job.ranks, &Rank::failed);
  if (failed != job.ranks.end()) add(*failed);
  if (job.awaited) add(job.ranks[*job.awaited]);
  add(job.ranks[job.slowest]);
  return ranks;
}

}  // namespace jitprobe::commands::report
