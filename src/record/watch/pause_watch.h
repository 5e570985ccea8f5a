// Notes when a debugger keeps a process stopped, as at a breakpoint. The process cannot tell that
// from a sleep of its own.
#pragma once

#include <map>
#include <vector>

#include "trace/records.h"

namespace jitprobe::watch {

class PauseWatch {
 public:
  // `pids` maps what stands for each process in the trace to its pid. Returns the pauses that have
  // ended; with no pids, all have.
  std::vector<trace::Pause> look(const std::map<int, int>& pids);

 private:
  std::map<int, trace::Pause> open_;
};

}  // namespace jitprobe::watch
