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
    if (busy == 0 && edge.time > previous) ledger.outside_spans.push_back({previous, edge.time});
    ledger.charged[edge.span] -= edge.change * share_so_far;
    busy += edge.change;
    previous = edge.time;
  }
  if (end > previous) ledger.outside_spans.push_back({previous, end});
}

}  // namespace

Category category_of(const Timeline& timeline, const Span& span) {
  switch (span.kind) {
    case SpanKind::driver_search:
    case SpanKind::library_map:
    case SpanKind::library_relocate:
    case SpanKind::library_construct:
      return Category::library_load;
    case SpanKind::driver_init:
      return Category::driver_init;
    case SpanKind::context:
      return Category::context;
    case SpanKind::launch:
      // A first launch loads its kernel; a blocking one also runs it, for all we know much longer.
      return timeline.processes[span.process].settings.blocking_launches.empty()
                 ? Category::module_load
                 : Category::program;
    case SpanKind::module_load:
    case SpanKind::module_use:
    case SpanKind::module_unload:
    case SpanKind::address_lookup:
    case SpanKind::checked_call:
    case SpanKind::timed_call:
    case SpanKind::graph_setup:
    case SpanKind::compiler_call:
      return Category::module_load;
    case SpanKind::jit_compile:
      return Category::jit_compile;
    case SpanKind::cache_load:
    case SpanKind::cache_miss:
    case SpanKind::cache_wait:
      return Category::cache_read;
    case SpanKind::cache_store:
      return Category::cache_write;
    case SpanKind::runtime_compile:
    case SpanKind::compiler_process:
      return Category::runtime_compile;
    case SpanKind::debugger_start:
    case SpanKind::debugger_pause:
    case SpanKind::debugger_stop:
      return Category::debugger;
    case SpanKind::scheduling:
      return Category::scheduling;
    case SpanKind::image_pull:
      return Category::image_pull;
    case SpanKind::container_create:
      return Category::container_create;
    case SpanKind::nvidia_hook:
      return Category::nvidia_hook;
    case SpanKind::probe:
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
