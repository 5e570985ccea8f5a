#include "commands/common/gate.h"

#include "commands/common/outputs.h"
#include "findings/catalogue.h"
#include "support/error.h"
#include "support/text.h"
#include "support/views.h"

namespace jitprobe::commands {

void Gate::add_fail_on(Flags& flags, const std::vector<analysis::FindingId>& known_ids) {
  const auto names =
      transformed(known_ids, [](auto id) { return std::string(analysis::name_of(id)); });
  const auto take = [this, known_ids, names](const std::string& list) {
    for (const std::string& field : split(list + ',', ',')) {
      const auto name = std::ranges::find(names, trimmed(field));
      if (name == names.end())
        throw Error(format("'{}' is not a finding of this command; it has {}", trimmed(field),
                           join(names, ", ")));
      fail_on_.insert(known_ids[static_cast<size_t>(name - names.begin())]);
    }
  };
  flags.option("--fail-on", "ID,...", "Exit with 1 if any of these findings is reported", take);
  flags.suggest_values(names);
}

void Gate::add_budget(Flags& flags) {
  flags.option("--budget", "DURATION", "Exit with 1 if start-up takes longer",
               [this](const std::string& text) { budget_ = parse_duration(text); });
}

Gate Gate::only(analysis::FindingId id) const {
  Gate narrow;
  if (fail_on_.contains(id)) narrow.fail_on_ = {id};
  return narrow;
}

bool Gate::trips(const analysis::Findings& findings) const {
  bool tripped = false;
  for (const analysis::Finding& finding : findings) {
    // A gate on code that does not load is no use if it passes a file that the driver cannot run.
    const bool fails_to_load = finding.id == analysis::FindingId::driver_too_old &&
                               (fail_on_.contains(analysis::FindingId::no_image) ||
                                fail_on_.contains(analysis::FindingId::ptx_too_new));
    if (!fail_on_.contains(finding.id) && !fails_to_load) continue;
    tell(format("--fail-on {}: {}", analysis::name_of(finding.id), finding.title));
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
