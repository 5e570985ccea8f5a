#include <set>

#include "findings/rules.h"
#include "findings/setup/variable_mistakes.h"

namespace jitprobe::analysis {

Findings find_misspelt_variables(const Timeline& timeline) {
  Findings findings;
  std::set<std::string> reported;
  for (const Process& process : timeline.processes) {
    if (process.setting == nullptr) continue;
    for (Finding& finding : find_variable_mistakes(process.setting->variables)) {
      if (reported.insert(finding.owner).second) findings.push_back(std::move(finding));
    }
  }
  return findings;
}

}  // namespace jitprobe::analysis
