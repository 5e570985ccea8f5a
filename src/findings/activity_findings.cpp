#include "findings/activity_findings.h"

#include <set>

#include "findings/catalogue.h"
#include "findings/sampled_start.h"

namespace jitprobe::analysis {
namespace {

// A framework's compilers are a small part of its work, and cuDNN's are its autotuning. The finding
// about that has the true size and fix, and runtime-compiler stays only for JSON and gates.
void cover_runtime_compilers(const Timeline& timeline, Findings& findings) {
  for (Finding& compiler : findings) {
    if (compiler.id != FindingId::runtime_compiler) continue;
    for (const Finding& other : findings) {
      if (other.id != FindingId::framework_cache && other.id != FindingId::autotuning &&
          other.id != FindingId::recompiles)
        continue;
      const IntervalSet claimed(other.intervals);
      Nanos whole{};
      Nanos covered{};
      for (const size_t index : compiler.spans) {
        const Span& span = timeline.spans[index];
        whole += span.duration();
        covered += claimed.within({span.start, span.end});
      }
      if (covered * 2 <= whole || std::exchange(compiler.is_implied, true)) continue;
      // Without a framework of its own, its advice would be to compile ahead of time.
      if (compiler.kind == Finding::Kind::cost || other.id == FindingId::autotuning)
        compiler.fix = other.fix;
      compiler.kind = Finding::Kind::recurring;
    }
  }
}

}  // namespace

void add_activity_findings(const Timeline& timeline, const Start& start, Findings& findings) {
  std::set<size_t> claimed;
  for (const Finding& finding : findings) {
    if (finding.id != FindingId::runtime_compiler)
      claimed.insert(finding.spans.begin(), finding.spans.end());
  }
  const Segments path = clipped(timeline.path, timeline.start, start.end.time);
  SampledStart sampled{timeline, start, Selection(timeline)};
  for (const Segment& segment : path) {
    if (!segment.span || !claimed.contains(*segment.span)) sampled.path.add(segment);
  }
  for (const FindingId id : all_finding_ids()) {
    if (const auto rule = type_of(id).activity_rule)
      std::ranges::move(rule(sampled), std::back_inserter(findings));
  }
  cover_runtime_compilers(timeline, findings);
}

}  // namespace jitprobe::analysis
