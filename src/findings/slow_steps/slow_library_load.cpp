#include <map>

#include "findings/advice/rebuild.h"
#include "findings/catalogue.h"
#include "support/text.h"
#include "support/views.h"
#include "timeline/timeline.h"
#include "trace/thresholds.h"

namespace jitprobe::analysis {
namespace {

struct LibraryCost {
  Nanos mapping{};
  Nanos relocation{};
  Nanos constructors{};
  uint64_t bytes_read = 0;
  std::vector<size_t> spans;

  Nanos total() const { return mapping + relocation + constructors; }
};

Fix advise_faster_load(Text path, const LibraryCost& cost) {
  if (cost.bytes_read >= threshold::cold_library_bytes) {
    return {
        "run it again: the file is now in memory. If every start reads it anew, keep it on a fast "
        "local disk."};
  }
  if (is_third_party(path)) {
    return {
        "if the program does not always need it, load it on demand; if it never does, stop linking "
        "it (-Wl,--as-needed)."};
  }
  if (cost.constructors >= std::max(cost.mapping, cost.relocation)) {
    return {"move the work of its constructors and static initialisers to first use."};
  }
  if (cost.relocation >= cost.mapping) {
    return {"export fewer symbols from it and the libraries that it needs:",
            {"-fvisibility=hidden -Wl,--as-needed"}};
  }
  return {"shorten LD_LIBRARY_PATH, and keep the file and those folders off network file systems."};
}

Finding slow_library_finding(Text path, LibraryCost cost) {
  return {
      .id = FindingId::slow_library_load,
      .kind = is_third_party(path) ? Finding::Kind::cost : Finding::Kind::avoidable,
      .owner = std::string(path),
      .title = format("{} is slow to load", base_name(path)),
      .evidence = format(
          "Its constructors took {}, relocating it and what it needs {}, and finding and mapping "
          "it {}.{}",
          human_time(cost.constructors), human_time(cost.relocation), human_time(cost.mapping),
          cost.bytes_read == 0 ? "" : format(" {} came from disk.", human_size(cost.bytes_read))),
      .fix = advise_faster_load(path, cost),
      .spans = std::move(cost.spans)};
}

Findings find_slow_library_load(const Timeline& timeline) {
  std::map<std::pair<Text, size_t>, LibraryCost> costs;
  for (size_t index = 0; index < timeline.spans.size(); ++index) {
    const Span& span = timeline.spans[index];
    if (!is_library_span(span.kind)) continue;
    LibraryCost& cost = costs[{span.owner, span.process}];
    if (span.kind == SpanKind::library_map) cost.mapping += span.self;
    if (span.kind == SpanKind::library_relocate) cost.relocation += span.self;
    if (span.kind == SpanKind::library_construct) cost.constructors += span.self;
    cost.bytes_read += span.outcome.bytes_read;
    cost.spans.push_back(index);
  }
  // The threshold is for one process: libc is not slow because a script runs a thousand commands.
  std::map<Text, LibraryCost> slowest;
  for (auto& [key, cost] : costs) {
    const Nanos limit =
        is_third_party(key.first) ? threshold::slow_third_party_load : threshold::slow_library_load;
    if (cost.total() >= limit && cost.total() > slowest[key.first].total()) {
      slowest[key.first] = std::move(cost);
    }
  }
  Findings findings;
  for (auto& [path, cost] : slowest)
    findings.push_back(slow_library_finding(path, std::move(cost)));
  return findings;
}

}  // namespace

const FindingType catalogue::slow_library_load{
    .name = "slow-library-load",
    .meaning = "One library took long to read from disk, to relocate, or in its constructors.",
    .advice =
        "The finding says which. Move constructors' work to first use, or load the library on "
        "demand.",
    .rule = find_slow_library_load,
    .needs_loader = true};

}  // namespace jitprobe::analysis
