// Architectures and versions as people write them.
#pragma once

#include <string>
#include <vector>

#include "cuda/arch/arch.h"
#include "support/lists.h"

namespace jitprobe::cuda {

std::string to_string(Arch arch);  // "90a"
std::string to_string(PtxVersion version);
std::string sm_name(Arch arch);
std::string cuda_version_name(int cuda_version);

template <class Range>
std::vector<std::string> sm_names(const Range& gpus) {
  return transformed(gpus, sm_name);
}

// "sm_80 and sm_90"
std::string gpu_names(const std::vector<Arch>& gpus);

}  // namespace jitprobe::cuda
