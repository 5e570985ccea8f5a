#include "commands/compare/fixes/confirmation.h"

#include "findings/catalogue.h"
#include "trace/thresholds.h"

namespace jitprobe::commands::compare {
namespace {

using analysis::FindingId;

bool turns_a_cache_on(const analysis::Candidate& change) {
  return !change.fix.variables.empty() &&
         (type_of(change.id).is_about_cache || change.id == FindingId::framework_cache ||
          change.id == FindingId::runtime_compiler);
}

bool is_measured(const Series& series) { return series.is_usable() && !series.timings.empty(); }

bool is_quicker(const Timing& after, const Timing& before) {
  return before.whole() - after.whole() >= threshold::gain_in(before.start);
}

// The starts before and after, with empty and with kept caches. Some of the four may be one.
class FourStarts {
 public:
  explicit FourStarts(const SearchResult& found) : found_(found) {}

  Series& fresh(bool is_changed, Caches caches) {
    is_changed &= !found_.changes.empty();
    if (!(is_changed ? found_.do_caches_matter() : found_.cacheable_cost.has_value()))
      caches = Caches::kept;
    Series series{is_changed ? found_.changes : Changes(), caches};
    return series_.try_emplace({is_changed, caches}, std::move(series)).first->second;
  }

  // If there was no time to measure it again, the search's runs serve. Null if it has none.
  const Series* known(bool is_changed, Caches caches) {
    const Series& series = fresh(is_changed, caches);
    if (is_measured(series)) return &series;
    const SeriesByCaches& earlier = series.changes.empty() ? found_.unchanged : found_.best;
    const auto same = earlier.find(series.caches);
    if (same != earlier.end() && is_measured(same->second)) return &same->second;
    const bool is_as_first = series.caches == Caches::empty || !found_.cacheable_cost;
    return series.changes.empty() && is_as_first ? &found_.first : nullptr;
  }

  std::optional<BeforeAndAfter> row(Caches caches) {
    const Series* before = known(false, caches);
    const Series* after = known(true, caches);
    if (before == nullptr || after == nullptr) return std::nullopt;
    return BeforeAndAfter{typical(before->timings), typical(after->timings)};
  }

 private:
  const SearchResult& found_;
  std::map<std::pair<bool, Caches>, Series> series_;
};

size_t measure_in_turn(Workbench& bench, const SearchResult& found, FourStarts& starts,
                       std::optional<size_t> wanted, const std::function<bool(Nanos)>& may_run) {
  constexpr size_t usual_rounds = 3;
  Series& before = starts.fresh(false, found.user_has_caches ? Caches::kept : Caches::empty);
  Series& after = starts.fresh(true, Caches::kept);
  if (&before == &after) return 0;
  std::vector<Series*> order{&before, &after};
  // The other two need only one run each.
  for (const bool is_changed : {false, true}) {
    for (const Caches caches : {Caches::empty, Caches::kept}) {
      Series* series = &starts.fresh(is_changed, caches);
      if (std::ranges::count(order, series) == 0) order.push_back(series);
    }
  }
  size_t rounds = 0;
  const auto quickest = found.best.find(Caches::kept);
  Nanos time = found.first.wall_time +
               (quickest == found.best.end() ? found.first : quickest->second).wall_time;
  for (; rounds < wanted.value_or(usual_rounds); ++rounds) {
    const bool is_clear =
        rounds >= 2 && is_far_above(before.result.totals(), after.result.totals());
    if ((is_clear && !wanted) || !may_run(time)) break;
    for (Series* series : order) bench.measure(*series);
    if (bench.interruption() != 0 || !before.is_usable() || !after.is_usable()) break;
    time = before.wall_time + after.wall_time;
    order = {order[1], order[0]};
  }
  return rounds;
}

void withdraw_steps(Outcome outcome, const std::string& detail, Plan& plan) {
  for (PlanStep& step : std::exchange(plan.steps, {}))
    plan.rejected.push_back({std::move(step.change), outcome, detail});
}

void check_steps_hold(FourStarts& starts, Plan& plan) {
  bool has_gain = false;
  for (const Caches caches : {Caches::empty, Caches::kept}) {
    const VariantResult& after = starts.fresh(true, caches).result;
    if (!after.problem.empty())
      return withdraw_steps(Outcome::broke, "with all steps together, " + after.problem, plan);
    const auto row = starts.row(caches);
    has_gain |= row && is_quicker(row->after, row->before);
  }
  if (!has_gain)
    withdraw_steps(Outcome::no_gain, "its gain did not hold in the last comparison", plan);
}

void add_step_for_caches(const Workbench& bench, const SearchResult& found, Plan& plan) {
  // A cache that a step turns on in a container still goes with that container.
  const auto turned_on = std::ranges::find_if(found.changes, turns_a_cache_on);
  const bool needs_volume =
      turned_on != found.changes.end() && found.first.result.runs.front().container;
  if ((!needs_volume && (found.user_has_caches || !found.cacheable_cost)) || !plan.first_start ||
      !plan.kept_caches || !is_quicker(plan.kept_caches->after, plan.first_start->after))
    return;
  analysis::Candidate change{.id = found.cacheable_cost ? found.cacheable_cost->id : turned_on->id,
                             .title = "a first start compiles what caches would keep",
                             .fix = bench.kept_caches().advise_keeping()};
  // A step that turns a cache on has that saving already.
  const bool is_implied = std::ranges::any_of(plan.steps, turns_a_cache_on, &PlanStep::change);
  if (!is_implied || !change.fix.commands.empty())
    plan.steps.push_back({std::move(change), plan.first_start->after, plan.kept_caches->after});
}

}  // namespace

bool SearchResult::do_caches_matter() const {
  return cacheable_cost || std::ranges::any_of(changes, turns_a_cache_on);
}

Confirmed confirm(Workbench& bench, const SearchResult& found, std::optional<size_t> rounds,
                  const std::function<bool(Nanos)>& may_run, Plan& plan) {
  FourStarts starts(found);
  plan.rounds = measure_in_turn(bench, found, starts, rounds, may_run);
  if (!plan.steps.empty()) check_steps_hold(starts, plan);
  const bool is_changed = !plan.steps.empty();
  if (found.do_caches_matter() && is_changed == !found.changes.empty()) {
    plan.first_start = starts.row(Caches::empty);
    plan.kept_caches = starts.row(Caches::kept);
  }
  add_step_for_caches(bench, found, plan);
  const Series* before = starts.known(false, found.user_has_caches ? Caches::kept : Caches::empty);
  if (before == nullptr) before = &found.first;
  const Series* after = plan.steps.empty() ? nullptr : starts.known(is_changed, Caches::kept);
  if (after == nullptr) after = before;
  plan.start = {typical(before->timings), typical(after->timings)};
  return {before->result, after->result};
}

}  // namespace jitprobe::commands::compare
