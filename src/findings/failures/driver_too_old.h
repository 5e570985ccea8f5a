#pragma once

#include "findings/finding.h"

namespace jitprobe::analysis {

// Versions are as the driver gives them: 12080 for 12.8.
Finding old_driver_finding(std::string_view file, int toolkit, int drivers_cuda_version);

}  // namespace jitprobe::analysis
