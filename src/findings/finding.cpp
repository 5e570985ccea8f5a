#include "findings/finding.h"

#include <tuple>

namespace jitprobe::analysis {

void sort_findings(Findings& findings) {
  using enum Finding::Kind;
  std::ranges::stable_sort(findings, {}, [](const Finding& finding) {
    const Finding::Kind kind = finding.kind;
    const bool has_time_at_stake = kind == avoidable || kind == recurring || kind == cost;
    return std::tuple(has_time_at_stake ? avoidable : kind, -finding.time - finding.later_time,
                      kind);
  });
  for (auto effect = findings.begin(); effect != findings.end(); ++effect) {
    const auto cause = std::ranges::find(findings, effect->cause, &Finding::id);
    if (cause > effect && cause != findings.end()) std::rotate(effect, cause, cause + 1);
  }
}

}  // namespace jitprobe::analysis
