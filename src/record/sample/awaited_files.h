// Records the state of the files that threads wait on, and who holds them. A helper process looks
// at them, since a program may well be waiting on a mount that hangs.
#pragma once

#include <set>

#include "os/process/helper_process.h"
#include "trace/recording.h"

namespace jitprobe::sample {

class AwaitedFiles {
 public:
  explicit AwaitedFiles(trace::Recording& recording) : recording_(recording) {}

  void add(std::string path) {
    if (!ignores_all_) paths_.insert(std::move(path));
  }
  void ignore_all() { ignores_all_ = true; }
  bool is_empty() const { return paths_.empty(); }

  // Has them looked at, unless the last look is still going on. `pids` are the run's processes.
  void start_look(const std::set<int>& pids);

  // Records what the look has found, if it ends within `limit`.
  void await_look(Nanos limit);

 private:
  trace::Recording& recording_;
  std::set<std::string> paths_;
  std::optional<os::HelperProcess> helper_;
  bool ignores_all_ = false;
};

}  // namespace jitprobe::sample
