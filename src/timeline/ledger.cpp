#include "timeline/ledger.h"

#include <algorithm>
#include <map>

namespace jitprobe::analysis {
namespace {

void share_instants(const Timeline& timeline, Nanos end, Ledger& ledger) {
  struct Edge {
    Nanos time;
    int change;
    size_t span;
  };
  std::vector<Edge> edges;
  for (const Slice& slice : timeline.slices) {
    if (slice.start >= end ||
        category_of(timeline, timeline.spans[slice.span]) == Category::program)
      continue;
    edges.push_back({slice.start, +1, slice.span});
    edges.push_back({std::min(slice.end, end), -1, slice.span});
  }
  std::ranges::sort(edges, {}, &Edge::time);

  // What a span that was busy all along would have been charged. A slice gets the difference.
  Nanos share_so_far{};
  Nanos previous = timeline.start;
  int busy = 0;
  ledger.charged.resize(timeline.spans.size());
  for (const Edge& edge : edges) {
    if (busy > 0) share_so_far += (edge.time - previous) / busy;
    if (busy == 0 && edge.time > previous) ledger.own_time.push_back({previous, edge.time});
    ledger.charged[edge.span] -= edge.change * share_so_far;
    busy += edge.change;
    previous = edge.time;
  }
  if (end > previous) ledger.own_time.push_back({previous, end});
}

}  // namespace

Category category_of(const Timeline& timeline, const Span& span) {
  switch (span.activity) {
    case Activity::driver_search:
    case Activity::library_map:
    case Activity::library_relocate:
    case Activity::library_construct:
      return Category::library_load;
    case Activity::driver_init:
      return Category::driver_init;
    case Activity::context:
      return Category::context;
    case Activity::launch:
      // A first launch loads its kernel; a blocking one also runs it, for all we know much longer.
      return timeline.processes[span.process].settings.blocking_launches.empty()
                 ? Category::module_load
                 : Category::program;
    case Activity::module_load:
    case Activity::module_use:
    case Activity::module_unload:
    case Activity::address_lookup:
    case Activity::checked_call:
    case Activity::timed_call:
    case Activity::graph_setup:
    case Activity::compiler_call:
      return Category::module_load;
    case Activity::jit_compile:
      return Category::jit_compile;
    case Activity::cache_load:
    case Activity::cache_miss:
    case Activity::cache_wait:
      return Category::cache_read;
    case Activity::cache_store:
      return Category::cache_write;
    case Activity::runtime_compile:
    case Activity::compiler_process:
      return Category::runtime_compile;
    case Activity::debugger_start:
    case Activity::debugger_pause:
    case Activity::debugger_stop:
      return Category::debugger;
    case Activity::probe:
      return Category::jitprobe;
  }
  return Category::program;
}

Ledger build_ledger(const Timeline& timeline, Nanos end) {
  Ledger ledger;
  share_instants(timeline, end, ledger);
  std::map<std::pair<Category, Text>, Nanos> by_owner;
  Nanos remainder = end - timeline.start;
  for (size_t index = 0; index < timeline.spans.size(); ++index) {
    const Span& span = timeline.spans[index];
    const Nanos time = ledger.charged[index];
    const Category row = category_of(timeline, span);
    ledger.rows[row].time += time;
    remainder -= time;
    if (!span.owner.empty() && time > Nanos{}) by_owner[{row, span.owner}] += time;
  }
  ledger.rows[Category::program].time = remainder;
  for (const auto& [key, time] : by_owner)
    ledger.rows[key.first].owners.push_back({std::string(key.second), time});
  for (const Category row : all_categories) {
    ledger.rows[row].category = row;
    std::ranges::stable_sort(ledger.rows[row].owners, std::greater{}, &OwnerShare::time);
  }
  return ledger;
}

TimeByCategory times_of(const PerCategory<LedgerRow>& rows) {
  TimeByCategory times;
  for (const LedgerRow& row : rows) times[row.category] = row.time;
  return times;
}

}  // namespace jitprobe::analysis
