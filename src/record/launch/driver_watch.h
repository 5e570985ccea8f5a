// Finds, from outside, the processes that have the driver loaded. One that left no record of that
// is out of the probe's reach, as after `env -i` or with a /tmp of its own.
#pragma once

#include <map>
#include <set>
#include <string>

#include "support/time.h"

namespace jitprobe::launch {

class DriverWatch {
 public:
  // Looks at `root` and its descendants but for those in `recorded`, unless it did so just now.
  void look_if_due(int root, const std::set<int>& recorded);

  // Their executables, by pid. A record may have come since, so the caller checks again.
  const std::map<int, std::string>& found() const { return found_; }

 private:
  Nanos next_look_{};
  std::map<int, std::string> found_;
};

// However many processes there are, looking takes a fiftieth of a core at most.
Nanos pause_between_looks(Nanos last_look);

bool has_driver_loaded(int pid);

}  // namespace jitprobe::launch
