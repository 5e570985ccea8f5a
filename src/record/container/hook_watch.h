// Times NVIDIA's hooks, which an engine runs to put the GPU and its driver into a container. They
// are no children of jitprobe, so it looks for them among the machine's new processes.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "support/intervals.h"

namespace jitprobe::container {

class HookWatch {
 public:
  HookWatch();

  void look();

  // When hooks ran that began within `window`. Any others were another container's.
  std::vector<std::pair<Interval, std::string>> hooks_within(Interval window) const;

 private:
  struct Hook {
    Interval time;
    std::string name;
    bool has_ended = false;
  };

  std::set<int> old_pids_;
  std::map<int, Hook> hooks_;
};

}  // namespace jitprobe::container
