#include "findings/finding.h"

#include <map>
#include <set>
#include <tuple>

#include "support/text.h"

namespace jitprobe::analysis {
namespace {

// The shortest end of the path, in whole folders, with which none of the others ends.
std::string_view telling_end(std::string_view path, const std::set<std::string_view>& namesakes) {
  for (size_t slash = path.size(); slash != 0;) {
    slash = path.find_last_of("/\\", slash - 1);
    if (slash == std::string_view::npos || slash == 0) break;
    const auto ends_so = [&](std::string_view each) { return each.ends_with(after(path, slash)); };
    if (std::ranges::count_if(namesakes, ends_so) == 1) return after(path, slash + 1);
  }
  return path;
}

}  // namespace

void tell_namesakes_apart(Findings& findings) {
  std::map<std::string_view, std::set<std::string_view>> paths;
  for (const Finding& finding : findings) paths[base_name(finding.owner)].insert(finding.owner);
  for (Finding& finding : findings) {
    const std::string_view name = base_name(finding.owner);
    const size_t at = finding.title.find(name);
    if (paths[name].size() > 1 && at != std::string::npos &&
        !contains(finding.title, finding.owner))
      finding.title.replace(at, name.size(), telling_end(finding.owner, paths[name]));
  }
}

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
