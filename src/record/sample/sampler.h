// record/sample/ finds out, from outside, what each thread of a run is doing and at which line. It
// lives in jitprobe's own process and only reads: it never stops or signals the target, and what
// the kernel refuses to show loses only its own part.
//
// A thread is recorded only when what it does has changed, and looks grow rarer as the run grows
// older. So a trace grows with the logarithm of the run's length.
#pragma once

#include <memory>

#include "trace/recording.h"

namespace jitprobe::sample {

class Sampler {
 public:
  // Follows `root` and its descendants from `start` on.
  Sampler(trace::Recording& recording, int root, uint64_t home_namespace, Nanos start);
  Sampler(const Sampler&) = delete;
  Sampler& operator=(const Sampler&) = delete;
  ~Sampler();

  // For one that may have left the tree, as a daemon does.
  void add_process(int pid);

  Nanos next_look() const;
  void look_if_due();

  // Call it before the run is ended, since who holds a lock can be seen only while they live.
  void finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace jitprobe::sample
