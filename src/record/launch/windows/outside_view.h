// What can be seen of a program's processes from outside, for those in which no probe started.
#pragma once

#include <map>

#include "os/windows/process/job.h"
#include "trace/recording.h"

namespace jitprobe::launch {

class OutsideView {
 public:
  // Unless it is the last, a look is skipped where that keeps looking to a tenth of a core.
  void look(os::Job& job, bool is_last);

  // Adds each process that has the driver and recorded nothing. `environment` is the target's.
  void add_unrecorded(trace::Recording& recording, const os::Environment& environment) const;

  void add_left_running(trace::Recording& recording, const os::Job& job) const;

 private:
  using Files = std::vector<std::pair<Nanos, std::string>>;  // The program comes first.

  std::map<int, Files> files_of_process_;
  Nanos next_look_{};
};

}  // namespace jitprobe::launch
