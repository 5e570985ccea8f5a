#include "commands/compare/fixes/judgement.h"

#include <algorithm>
#include <numeric>

#include "support/lists.h"
#include "trace/thresholds.h"

namespace jitprobe::commands::compare {
namespace {

constexpr size_t most_runs_of_a_trial = 4;

template <class Part>
Nanos gain_in_part(Timings before, Timings after, Part part) {
  return median(transformed(before, part)) - median(transformed(after, part));
}

Nanos range_of(Timings runs) {
  const auto [least, most] = std::ranges::minmax(transformed(runs, &Timing::whole));
  return most - least;
}

// A request is timed only to the supervisor's tick, and is a process of its own.
bool has_slower_requests(Timings before, Timings after) {
  using namespace std::chrono_literals;
  if (before.front().requests.empty()) return false;
  const auto second = [](const Timing& run) { return run.requests.back(); };
  const Nanos usual = median(transformed(before, second));
  return std::ranges::min(transformed(after, second)) > usual + usual / 10 + 30ms;
}

bool is_beyond_noise(Timings before, Timings after, Nanos gain, Nanos spared) {
  const size_t runs = std::min(before.size(), after.size());
  const Nanos quickest = std::ranges::min(transformed(before, &Timing::whole));
  const auto wins = static_cast<size_t>(std::ranges::count_if(
      after, [quickest](const Timing& run) { return run.whole() < quickest; }));
  // A disturbance only ever slows a run, so among several, one slow run says nothing.
  if (runs >= most_runs_of_a_trial) return wins + 1 >= after.size();
  // Fewer runs need the trace as a witness.
  if (wins != after.size() || spared < gain / 2) return false;
  const bool is_gross = gain >= typical(before).whole() / 10;
  return is_gross || (runs >= 2 && gain >= 2 * std::max(range_of(before), range_of(after)));
}

}  // namespace

Nanos Timing::whole() const {
  return std::accumulate(requests.begin(), requests.end(), start + rest);
}

Timing typical(Timings runs) {
  Timing middle{median(transformed(runs, &Timing::start)),
                median(transformed(runs, &Timing::rest))};
  for (size_t index = 0; !runs.empty() && index < runs.front().requests.size(); ++index) {
    middle.requests.push_back(
        median(transformed(runs, [index](const Timing& run) { return run.requests.at(index); })));
  }
  const auto distance = [&](const Timing& run) {
    return std::chrono::abs(run.start - middle.start);
  };
  if (!runs.empty()) middle.parts = std::ranges::min_element(runs, {}, distance)->parts;
  return middle;
}

Outcome weigh(Timings before, Timings after, Nanos spared) {
  const Nanos least = threshold::gain_in(typical(before).start);
  const auto undisturbed = [](const Timing& run) { return run.whole() - run.waiting_for_cores; };
  const Nanos whole_gain = gain_in_part(before, after, &Timing::whole);
  // Another job that lets up makes a run quicker, but only by its waits for a core.
  const Nanos gain = std::min(whole_gain, gain_in_part(before, after, undisturbed));
  const Nanos gain_at_start = gain_in_part(before, after, &Timing::start);
  const size_t runs = std::min(before.size(), after.size());
  const bool has_second_opinion = runs >= 2;
  // Most of a saving has to be left at the end.
  const Nanos lost_later = gain_at_start - whole_gain;
  const bool is_moved = gain_at_start >= least && lost_later > gain_at_start / 4 * 3;
  if (is_moved) return has_second_opinion ? Outcome::moves_cost : Outcome::undecided;
  if (gain < least) return has_second_opinion ? Outcome::no_gain : Outcome::undecided;
  if (has_slower_requests(before, after))
    return has_second_opinion ? Outcome::slows_requests : Outcome::undecided;
  if (is_beyond_noise(before, after, gain, spared)) return Outcome::helps;
  return runs >= most_runs_of_a_trial ? Outcome::no_gain : Outcome::undecided;
}

}  // namespace jitprobe::commands::compare
