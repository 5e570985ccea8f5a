// Adds to a trace, from outside the target and after its run, what would be too slow or too risky
// to find out inside it. The report then needs neither this machine nor the binaries.
#pragma once

#include "trace/recording.h"

namespace jitprobe::collect {

// The files behind JIT that no documented load call explains, as with the runtimes before CUDA 12.
void add_found_images(trace::Recording& recording);

// The kernels of each image that may be at fault.
void add_image_contents(trace::Recording& recording);

// What the JIT caches hold now, if anything was compiled or read from them.
void add_cache_states(trace::Recording& recording);

// The driver's installation, if cuInit failed or was slow.
void add_installation(trace::Recording& recording);

// The toolkit of each file whose CUDA runtime gave up before cuInit.
void add_runtime_toolkits(trace::Recording& recording);

// Who holds the memory of a GPU on which an allocation failed.
void add_memory_holders(trace::Recording& recording);

// What the frameworks that compiled have kept, and whether imported modules have .pyc files.
void add_framework_caches(trace::Recording& recording);

inline void add_all(trace::Recording& recording) {
  add_found_images(recording);
  add_image_contents(recording);
  add_cache_states(recording);
  add_installation(recording);
  add_runtime_toolkits(recording);
  add_memory_holders(recording);
  add_framework_caches(recording);
}

}  // namespace jitprobe::collect
