#include "timeline/later_stalls.h"

#include "support/text.h"
#include "timeline/ledger.h"
#include "trace/thresholds.h"

namespace jitprobe::analysis {
namespace {

// A compile also collects garbage, imports and reads, so all time in the framework's frames counts.
std::vector<SpanSummary> find_later_compiles(const Timeline& timeline, Nanos startup_end) {
  const CallStacks& stacks = timeline.sampling.stacks;
  std::vector<SpanSummary> compiles;
  for (const Segment& segment : clipped(timeline.path, startup_end, timeline.end)) {
    const Framework* framework = stacks[segment.frame].framework;
    if (framework == nullptr) continue;
    const Nanos at = segment.start - timeline.start;
    if (compiles.empty() || compiles.back().owner != framework->name ||
        at - compiles.back().at - compiles.back().time > threshold::delay_of_until) {
      const std::string line = short_place(stacks.place_of(segment.where));
      compiles.push_back(
          {Category::runtime_compile, std::string(framework->name),
           format("compiling in {}{}{}", framework->name, line.empty() ? "" : ", at ", line), "",
           at});
    }
    compiles.back().time = at + segment.duration() - compiles.back().at;
  }
  return compiles;
}

}  // namespace

std::vector<SpanSummary> find_later_stalls(const Timeline& timeline, Nanos startup_end) {
  const std::vector<SpanSummary> compiles = find_later_compiles(timeline, startup_end);
  std::vector<SpanSummary> stalls = compiles;
  for (const Span& span : timeline.spans) {
    const Nanos at = span.start - timeline.start;
    const auto holds_it = [at](const SpanSummary& each) {
      return each.at <= at && at < each.at + each.time;
    };
    if (span.end > startup_end && span.self >= threshold::later_stall &&
        category_of(timeline, span) != Category::jitprobe &&
        category_of(timeline, span) != Category::program &&
        timeline.processes[span.process].uses_cuda() && std::ranges::none_of(compiles, holds_it))
      stalls.push_back(summarise_span(timeline, span));
  }
  std::erase_if(stalls, [](const SpanSummary& each) { return each.time < threshold::later_stall; });
  std::ranges::stable_sort(stalls, {}, &SpanSummary::at);
  return stalls;
}

}  // namespace jitprobe::analysis
