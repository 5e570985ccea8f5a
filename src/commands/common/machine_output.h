// How several commands show a cache or a GPU.
#pragma once

#include "cuda/cache/location.h"
#include "cuda/driver/machine.h"

namespace jitprobe::commands {

// "/path holds 3 entries, 1.5 MiB of 1.0 GiB (0%)"
std::string describe_fill(const cache::Location& place);

// "NVIDIA H100 (sm_90)"
std::vector<std::string> describe_gpus(const std::vector<driver::Gpu>& gpus);

}  // namespace jitprobe::commands
