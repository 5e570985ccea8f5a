// What is added to a trace from the program's files, once start-up or the run is over.
#pragma once

#include "record/collect/collect.h"

namespace jitprobe::launch {

struct Completion {
  enum class Extent : uint8_t {
    nothing,
    everything,
    between_runs,  // Only what disturbs no later run.
    later_stalls,
  };

  Extent extent = Extent::nothing;
  bool target_is_running = false;
  Nanos patience{};  // For a step that makes no progress.
  collect::WrittenFiles written;
};

// It must run where the program ran. Returns whether all steps were done.
bool complete_trace(trace::Recording& recording, const Completion& completion);

}  // namespace jitprobe::launch
