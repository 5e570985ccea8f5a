#include "commands/common/gate.h"

#include "commands/common/outputs.h"
#include "support/error.h"
#include "support/text.h"
#include "support/views.h"

namespace jitprobe::commands {

void Gate::add_fail_on(Flags& flags, std::vector<std::string> known_ids) {
  flags.option("--fail-on", "ID,...", "Exit with 1 if any of these findings is reported",
               [this, known = known_ids](const std::string& list) {
                 for (const std::string& field : split(list + ',', ',')) {
                   const std::string id(trimmed(field));
                   if (std::ranges::count(known, id) == 0) {
                     throw Error(format("'{}' is not a finding of this command; it has {}", id,
                                        join(known, ", ")));
                   }
                   fail_on_.insert(id);
                 }
               });
  flags.suggest_values(std::move(known_ids));
}

void Gate::add_budget(Flags& flags) {
  flags.option("--budget", "DURATION", "Exit with 1 if start-up takes longer",
               [this](const std::string& text) { budget_ = parse_duration(text); });
}

bool Gate::trips(const analysis::Findings& findings) const {
  bool tripped = false;
  for (const analysis::Finding& finding : findings) {
    // A gate on code that does not load is no use if it passes a file that the driver cannot run.
    const bool fails_to_load = finding.id == "driver-too-old" &&
                               (fail_on_.contains("no-image") || fail_on_.contains("ptx-too-new"));
    if (!fail_on_.contains(finding.id) && !fails_to_load) continue;
    tell(format("--fail-on {}: {}", finding.id, finding.title));
    tripped = true;
  }
  return tripped;
}

bool Gate::trips(Nanos startup) const {
  if (!budget_ || startup <= *budget_) return false;
  tell(format("--budget: start-up took {}, more than {}", human_time(startup),
              human_time(*budget_)));
  return true;
}

}  // namespace jitprobe::commands
