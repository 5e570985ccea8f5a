#include "commands/compare/fixes/search.h"

#include "commands/common/progress_bar.h"
#include "commands/compare/fixes/confirmation.h"
#include "findings/catalogue.h"
#include "os/clock.h"
#include "support/text.h"

namespace jitprobe::commands::compare {
namespace {

using namespace std::chrono_literals;
using namespace analysis;

constexpr int starts_in_default_limit = 20;
constexpr Nanos least_default_limit = 2min;

// How much less time a run gives to the finding that a change is meant for.
Nanos spared_in(const Diagnosis& run, const Candidate& change) {
  Nanos spared = change.total_time();
  for (const Finding& finding : run.findings) {
    if (finding.id == change.id && finding.title == change.title) spared -= finding.total_time();
  }
  return spared;
}

// Of the packages that were hidden together.
Candidate hiding_only(Candidate change, const HiddenPackage& package) {
  change.fix.overlay.hidden = {package};
  change.fix.commands = {shell_command({"pip", "uninstall", package.distribution})};
  change.title = format("{} is imported only because it is installed", package.package);
  return change;
}

class Search {
 public:
  Search(const launch::LaunchPlan& launch, const Schedule& schedule, Comparison& comparison)
      : bar_(schedule.is_quiet),
        bench_(launch, comparison.users_cache.folder),
        schedule_(schedule),
        comparison_(comparison),
        plan_(comparison.plan.emplace()) {
    plan_.program = base_name(comparison.command.front());
    plan_.is_stopped_unasked = launch.until.is_before_exit() && launch.request.empty();
    if (!launch.until.text.empty()) plan_.options = {"--until", launch.until.text};
  }

  int run() {
    bar_.show(0, 1, "recording the start");
    bench_.run(found_.first);
    if (found_.first.is_usable()) {
      search();
      plan_.search_time = os::now() - began_;
      add_variants(confirm_plan());
      if (const auto& container = found_.first.result.runs.front().container) {
        for (PlanStep& step : plan_.steps) restate_for(*container, step.change.fix);
      }
    } else {
      plan_.problem = found_.first.result.problem;
      add_variants(found_.first.result);
    }
    plan_.runs = bench_.runs();
    comparison_.interrupted = bench_.interruption() != 0;
    return bench_.interruption();
  }

 private:
  Nanos time_left() const { return began_ + limit_ - os::now(); }

  void show(std::string_view doing) {
    bar_.show(static_cast<uint64_t>((os::now() - began_).count()),
              static_cast<uint64_t>(limit_.count()),
              format("{}; at most {} left", doing, human_time(std::max(time_left(), Nanos{}))));
  }

  void search() {
    const Diagnosis& start = found_.first.result.runs.front();
    if (!start.program.empty()) plan_.program = start.program;
    limit_ = schedule_.time_limit.value_or(
        std::max(least_default_limit, found_.first.wall_time * starts_in_default_limit));
    if (const Finding* cost = find_cacheable_cost(start);
        cost != nullptr && bench_.kept_caches().count_files() != 0)
      found_.cacheable_cost = *cost;
    found_.user_has_caches = !found_.cacheable_cost || bench_.has_users_caches();
    // With kept caches a run is shorter, so as much as possible is settled there.
    if (found_.cacheable_cost || !find_candidates(start).empty()) improve(Caches::kept);
    if (found_.do_caches_matter()) improve(Caches::empty);
  }

  // The first run is no baseline, since it brought the program's files into memory.
  void improve(Caches caches) {
    Series& best = found_.best[caches] = {found_.changes, caches};
    if (!has_time_for(found_.first.wall_time)) return leave_untried(found_.first);
    show(caches == Caches::kept ? "measuring the start again" : "measuring a first start");
    bench_.measure(best);
    if (!best.is_usable() && found_.changes.empty() && bench_.interruption() == 0)
      plan_.problem = format("a later run failed: {}", best.result.problem);
    if (found_.changes.empty()) found_.unchanged[caches] = best;
    while (best.is_usable() && !best.timings.empty() && bench_.interruption() == 0) {
      if (waiting_.empty()) {
        const Changes candidates = untried_in(best);
        if (candidates.empty()) return;
        waiting_.push_back(candidates.front());
      }
      if (!has_time_for(best.wall_time * 2)) return leave_untried(best);
      const Candidate change = std::move(waiting_.back());
      waiting_.pop_back();
      try_out(change, best);
    }
  }

  // One round of the last comparison is kept in reserve.
  bool has_time_for(Nanos work) const {
    return time_left() > work + std::min(found_.first.wall_time * 2, limit_ / 4);
  }

  void leave_untried(const Series& best) {
    for (const Candidate& change : untried_in(best)) {
      plan_.untried.push_back(change);
      stakes_[lines_of(change)] = Nanos::max();
    }
  }

  // What had no gain gets another trial once much more time is at stake.
  Changes untried_in(const Series& series) const {
    Changes candidates = find_candidates(series.result.runs.back(), !found_.changes.empty());
    std::erase_if(candidates, [&](Candidate& change) {
      const bool had_lines = !change.fix.commands.empty();
      drop_private_folders(change.fix);
      const auto tried = stakes_.find(lines_of(change));
      const bool is_settled =
          change.id == FindingId::slow_gc && has_finding(found_.changes, change.id);
      const bool is_void =
          change.fix.commands.empty() && (had_lines || change.fix.variables.empty());
      return is_void || is_settled ||
             (tried != stakes_.end() && change.total_time() / 2 <= tried->second);
    });
    return candidates;
  }

  // A finding may object to a folder that jitprobe itself has chosen.
  void drop_private_folders(Fix& fix) const {
    std::erase_if(fix.variables, [&](const VariableChange& change) {
      const auto has_it = [&](const Candidate& kept) {
        return std::ranges::count(kept.fix.variables, change.name, &VariableChange::name) != 0;
      };
      if (!bench_.kept_caches().redirects(change.name) &&
          !(change.is_folder && std::ranges::any_of(found_.changes, has_it)))
        return false;
      std::erase_if(fix.commands, [&](Text line) { return contains(line, change.name); });
      return true;
    });
  }

  void try_out(const Candidate& change, Series& best) {
    Series trial{found_.changes, best.caches};
    trial.changes.push_back(change);
    Rejection rejection{change};
    const Outcome outcome = rejection.outcome = judge(trial, best, rejection.detail);
    if (bench_.interruption() != 0) return;
    stakes_[lines_of(change)] = outcome == Outcome::no_gain ? change.total_time() : Nanos::max();
    std::erase_if(plan_.rejected, [&](const Rejection& earlier) {
      return lines_of(earlier.change) == lines_of(change);
    });
    if (outcome != Outcome::not_possible)
      add_trial(change, trial.result, outcome == Outcome::helps && best.caches == Caches::kept);
    if (outcome == Outcome::undecided) return plan_.untried.push_back(change);
    if (outcome == Outcome::helps) {
      plan_.steps.push_back({change, typical(best.timings), typical(trial.timings),
                             best.caches == Caches::empty,
                             trial.lines.value_or(std::vector<std::string>())});
      found_.changes = trial.changes;
      best = std::move(trial);
      return;
    }
    plan_.rejected.push_back(std::move(rejection));
    if (outcome != Outcome::broke || change.fix.overlay.hidden.size() < 2) return;
    for (const HiddenPackage& package : change.fix.overlay.hidden)
      waiting_.insert(waiting_.begin(), hiding_only(change, package));
  }

  Outcome judge(Series& trial, Series& best, std::string& detail) {
    const Candidate& change = trial.changes.back();
    const std::string doing = format("trying the fix for {}", name_of(change.id));
    if (is_bake(change)) {
      show(format("baking a copy of {}", base_name(change.owner)));
      const auto problem = bench_.bake(change, best.result.runs.back().gpus, time_left());
      detail = problem.value_or("");
      if (problem) return Outcome::not_possible;
    }
    // A change can make a program hang, as a fork can.
    const Nanos patience = std::max(found_.first.wall_time, best.wall_time) * 3 + 10s;
    Outcome outcome = Outcome::undecided;
    while (outcome == Outcome::undecided &&
           (trial.timings.empty() || has_time_for(best.wall_time))) {
      show(doing);
      Series& next = trial.timings.size() <= best.timings.size() ? trial : best;
      bench_.measure(next, patience);
      if (bench_.interruption() != 0 || !best.is_usable()) return Outcome::undecided;
      detail = trial.result.problem;
      if (trial.result.status == VariantResult::Status::invalid) return Outcome::no_effect;
      if (trial.result.status == VariantResult::Status::timed_out)
        detail = format("it had not finished after {}", human_time(trial.wall_time));
      if (!trial.is_usable()) return Outcome::broke;
      const Nanos spared = spared_in(trial.result.runs.back(), change);
      detail = describe_lack_of_effect(trial, spared);
      if (!detail.empty()) return Outcome::no_effect;
      outcome = weigh(best.timings, trial.timings, spared);
    }
    return outcome;
  }

  // Empty if the change has taken effect.
  std::string describe_lack_of_effect(const Series& trial, Nanos spared) const {
    const Candidate& change = trial.changes.back();
    if (needs_python(change) && !trial.lines)
      return "no Python process ran the lines, as under python -I or where a script sets "
             "PYTHONPATH";
    if (trial.timings.size() > 1 || spared >= change.total_time() / 5) return "";
    return is_bake(change) ? "the program loads the original by its path, and not the baked copy"
                           : "the trace shows the cause as before";
  }

  void add_trial(const Candidate& change, VariantResult result, bool has_helped) {
    const std::string name = format("fix-{}", name_of(change.id));
    const auto same = std::ranges::count_if(
        trials_, [&](const VariantResult& other) { return other.variant.name.starts_with(name); });
    result.variant = {.name = same == 0 ? name : format("{}-{}", name, same + 1),
                      .fix_commands = change.fix.commands,
                      .is_trial = true,
                      .has_helped = has_helped};
    trials_.push_back(std::move(result));
  }

  VariantResult confirm_plan() {
    const auto may_run = [this](Nanos time) {
      show("measuring before and after in turn");
      return bench_.interruption() == 0 && plan_.problem.empty() && time_left() > time;
    };
    const size_t steps_of_trials = plan_.steps.size();
    auto [before, after] = confirm(bench_, found_, schedule_.runs, may_run, plan_);
    if (plan_.steps.size() > steps_of_trials)
      add_trial(plan_.steps.back().change, std::move(after), true);
    if (plan_.steps.empty()) {
      for (VariantResult& trial : trials_) trial.variant.has_helped = false;
    }
    return before;
  }

  void add_variants(VariantResult as_is) {
    as_is.variant = standard_variants().front();
    if (comparison_.variants.empty()) comparison_.variants.push_back(std::move(as_is));
    std::ranges::move(trials_, std::back_inserter(comparison_.variants));
  }

  ProgressBar bar_;
  Workbench bench_;
  const Schedule& schedule_;
  Comparison& comparison_;
  Plan& plan_;
  Nanos began_ = os::now();
  Nanos limit_{};

  SearchResult found_;
  Changes waiting_;                                   // To be tried next, the last one first.
  std::map<std::vector<std::string>, Nanos> stakes_;  // Of what has been tried, by its lines.
  std::vector<VariantResult> trials_;
};

}  // namespace

int find_plan(const launch::LaunchPlan& launch, const Schedule& schedule, Comparison& comparison) {
  return Search(launch, schedule, comparison).run();
}

}  // namespace jitprobe::commands::compare
