#pragma once

#include <string>

#include "os/environment.h"

namespace jitprobe::driver {

// The folders where a CUDA toolkit may be, the likeliest first.
std::vector<std::string> toolkit_roots(const os::Environment& environment);

// The libcupti for the probe to load. Throws Error, naming every place it looked, if there is none.
std::string find_cupti(const os::Environment& environment);

}  // namespace jitprobe::driver
