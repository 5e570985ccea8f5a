// The last comparison: the unchanged program and the whole plan take turns. The search's own
// figures would flatter the plan, since it kept what happened to be quick.
#pragma once

#include <functional>

#include "commands/compare/fixes/workbench.h"

namespace jitprobe::commands::compare {

using SeriesByCaches = std::map<Caches, Series>;

struct SearchResult {
  Series first;  // One run, which found the caches empty and filled them.
  std::optional<analysis::Finding> cacheable_cost;  // What it spent on that, if it was much.
  bool user_has_caches = true;                      // Their own next start is one with kept caches.
  Changes changes;                                  // Those that have helped.
  SeriesByCaches unchanged;
  SeriesByCaches best;  // With the changes that had helped by then.

  bool do_caches_matter() const;
};

struct Confirmed {
  VariantResult before;
  VariantResult after;
};

// Sets the plan's times, and its step for the caches. It withdraws steps whose gain has not held.
// `may_run` is asked before each round, with how long that will take.
Confirmed confirm(Workbench& bench, const SearchResult& found, std::optional<size_t> rounds,
                  const std::function<bool(Nanos)>& may_run, Plan& plan);

}  // namespace jitprobe::commands::compare
