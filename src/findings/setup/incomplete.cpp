#include "findings/rules.h"
#include "support/text.h"
#include "timeline/coverage.h"

namespace jitprobe::analysis {

Findings find_incomplete(const Timeline& timeline) {
  std::vector<std::string> missed;
  std::vector<std::string> remedies;
  for (Gap& gap : find_gaps(timeline)) {
    missed.push_back(std::move(gap.what));
    if (std::ranges::count(remedies, gap.remedy) == 0) remedies.push_back(std::move(gap.remedy));
  }
  if (missed.empty()) return {};
  return {{.id = "incomplete",
           .kind = Finding::Kind::mistake,
           .owner = std::string(unknown_owner),
           .title = "a part of the start was not seen",
           .evidence = join(missed, " "),
           .fix = {join(remedies, "; and ") + "."}}};
}

}  // namespace jitprobe::analysis
