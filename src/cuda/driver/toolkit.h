#pragma once

#include <string>

#include "os/environment.h"

namespace jitprobe::driver {

// The folders where a CUDA toolkit may be, the likeliest first.
std::vector<std::string> toolkit_roots(const os::Environment& environment);

// Each ptxas on the path, in a toolkit, or in a wheel that a Python on the path has.
std::vector<std::string> find_all_ptxas(const os::Environment& environment);

// The libcupti for the probe to load. Throws Error, naming every place it looked, if there is none.
std::string find_cupti(const os::Environment& environment);

}  // namespace jitprobe::driver
