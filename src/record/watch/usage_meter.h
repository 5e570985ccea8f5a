// Measures from outside how much processor time and disk the target's processes use.
#pragma once

#include <map>
#include <optional>
#include <set>

#include "os/errand.h"
#include "os/process/proc.h"
#include "trace/records.h"

namespace jitprobe::watch {

class UsageMeter {
 public:
  void add_processes(const std::set<int>& pids);

  // What they used since the last sample, if one is due. Samples thin out as the run grows older.
  std::optional<trace::Usage> sample_if_due(Nanos run_start);

  // Nothing while a process that is stuck in an exec holds up the reading of its counters.
  std::optional<trace::Usage> sample();

 private:
  using Counters = std::map<int, std::optional<os::ResourceUse>>;

  os::Errand<Counters> reading_;
  std::map<int, os::ResourceUse> totals_;
  Nanos last_sample_{};
};

}  // namespace jitprobe::watch
