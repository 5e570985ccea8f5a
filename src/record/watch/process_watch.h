// Finds, from outside, which processes have the driver loaded and which wait for clients. One that
// has the driver and left no record of that is out of the probe's reach, as after `env -i` or with
// a /tmp of its own.
#pragma once

#include <map>
#include <set>
#include <string>

#include "os/errand.h"

namespace jitprobe::watch {

class ProcessWatch {
 public:
  struct Sighting {
    // Their executables, by pid. A record may have come since, so the caller checks again.
    std::map<int, std::string> unrecorded_drivers;
    std::set<int> servers;
  };

  // Looking for the driver is of use only where its load would have been recorded.
  ProcessWatch(int target, bool looks_for_driver)
      : target_(target), looks_for_driver_(looks_for_driver) {}

  // `recorded` are the processes whose records show the driver.
  void look(const std::set<int>& recorded);
  void look_if_due(const std::set<int>& recorded);

  const Sighting& seen() const { return seen_; }

 private:
  int target_;
  bool looks_for_driver_;
  Nanos next_look_{};
  os::Errand<Sighting> look_;
  Sighting seen_;
};

bool has_driver_loaded(int pid);

}  // namespace jitprobe::watch
