// record/sample/ finds out, from outside, what each thread of a run is doing and at which line. It
// lives in jitprobe's own process and only reads: it never stops or signals the target, and what
// the kernel refuses to show loses only its own part. Each look is an errand, so one that a stuck
// target holds up does not hold up jitprobe.
//
// A thread is recorded only when what it does has changed, and looks grow rarer as the run grows
// older. So a trace grows with the logarithm of the run's length.
#pragma once

#include <memory>
#include <set>

#include "os/errand.h"
#include "record/sample/awaited_files.h"
#include "trace/recording.h"

namespace jitprobe::sample {

class Sampler {
 public:
  // Follows `root` and its descendants from `start` on, but not the child `left_out`.
  Sampler(trace::Recording& recording, int root, uint64_t home_namespace, Nanos start,
          int left_out = 0);

  // For one that may have left the tree, as a daemon does.
  void add_process(int pid) { new_pids_.push_back(pid); }

  // For a target whose paths lead to other files here: those that it waits on are not looked at.
  void leave_files_alone() { awaited_files_.ignore_all(); }

  Nanos next_look() const { return next_look_; }
  void look_if_due();

  // Call it before the run is ended, since who holds a lock can be seen only while they live.
  void finish();

  // For the time after start-up, which may last for days. Looks become rare, and take only what
  // shows a later compile: the threads' states and Python's stacks. `finish` ends that time too.
  void slow_down();

 private:
  class Processes;

  struct LookResult {
    Nanos time{};
    Nanos cost{};
    std::string lines;
    std::set<int> pids;
    std::set<std::string> awaited_files;
  };

  void start_look(bool is_last);
  bool await_look(Nanos limit);

  trace::Recording& recording_;
  Nanos start_;
  std::shared_ptr<Processes> processes_;  // Only the look under way touches it.
  os::Errand<LookResult> look_;
  AwaitedFiles awaited_files_{recording_};
  std::vector<int> new_pids_;
  std::set<int> pids_;
  std::set<std::pair<trace::Text, trace::Text>> call_sites_;
  size_t records_seen_ = 0;
  Nanos last_look_ = start_;
  Nanos next_look_;
  Nanos next_look_at_files_{};
  // A look that had to read a file is no reason to rest for long, so these two are running means.
  Nanos usual_cost_{};
  double usual_bytes_ = 0;
  bool is_slow_ = false;
};

}  // namespace jitprobe::sample
