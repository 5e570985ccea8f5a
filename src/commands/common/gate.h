#pragma once

#include <optional>
#include <set>

#include "commands/common/flags.h"
#include "findings/finding.h"
#include "support/time.h"

namespace jitprobe::commands {

// The flags that turn a report into a CI check. Each `trips` says on stderr why it does.
class Gate {
 public:
  // Only `known_ids` are accepted: a gate on any other could never fail.
  void add_fail_on(Flags& flags, const std::vector<analysis::FindingId>& known_ids);
  void add_budget(Flags& flags);

  bool trips(const analysis::Findings& findings) const;
  bool trips(Nanos startup) const;

  const std::set<analysis::FindingId>& ids() const { return fail_on_; }
  // The gate that asks about this finding alone, if this one asks about it at all.
  Gate only(analysis::FindingId id) const;

  bool has_budget() const { return budget_.has_value(); }
  bool is_set() const { return !fail_on_.empty() || budget_; }

 private:
  std::set<analysis::FindingId> fail_on_;
  std::optional<Nanos> budget_;
};

}  // namespace jitprobe::commands
