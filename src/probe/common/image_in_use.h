// Finds the image that the driver is working on, where no documented call has named it.
//
// The runtimes of CUDA 11 and before load modules through private entry points. But while the
// driver compiles or uses its cache, its stack frames hold several pointers to the module's
// container. This is a guess from outside, which a cache entry's content overrules.
#pragma once

#include <cstdint>

namespace jitprobe::probe {

// The container in a loaded file that this thread's driver frames point at most often, or 0.
uintptr_t find_image_in_use();

}  // namespace jitprobe::probe
