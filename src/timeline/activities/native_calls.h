// Where native code spends the start: in which library, entered through which call, from whom.
#pragma once

#include "timeline/timeline.h"

namespace jitprobe::analysis {

struct NativeCall {
  std::string library;  // Empty for a call that the probe timed.
  std::string call;     // These two are empty where a stack was too deep to be read whole.
  std::string caller;
  Nanos time{};
  size_t count = 0;  // Of a call that the probe timed.
};

// The shared library that a segment computes in. Empty if it is in none.
Text library_of(const Timeline& timeline, const Segment& segment);

// The computing in shared libraries among these segments, the longest first.
std::vector<NativeCall> sum_native_calls(const Timeline& timeline,
                                         const std::vector<const Segment*>& segments);

// The calls before `end` that set NVIDIA's libraries up, on any thread, the longest first.
std::vector<NativeCall> sum_setup_calls(const Timeline& timeline, Nanos end);

}  // namespace jitprobe::analysis
