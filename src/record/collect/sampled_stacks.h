// The samples of a trace with their stacks and durations, for the steps that follow them into
// files.
#pragma once

#include <map>
#include <vector>

#include "trace/trace.h"

namespace jitprobe::collect {

struct TimedSample {
  const trace::Sample* sample;
  Nanos duration;
};

std::vector<TimedSample> timed_samples(const trace::Trace& trace);

struct SampledFrame {
  const trace::Code* code;
  int line;
};

struct SampledStack {
  std::vector<SampledFrame> frames;  // Only Python's, the outermost first.
  Nanos time{};                      // Of all threads together.
};

std::vector<SampledStack> sampled_python_stacks(const trace::Trace& trace);

}  // namespace jitprobe::collect
