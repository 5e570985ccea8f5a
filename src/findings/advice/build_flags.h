#pragma once

#include <string>
#include <vector>

#include "cuda/arch/arch.h"

namespace jitprobe::analysis {

// One choice of architectures, as each build system spells it.
struct BuildFlags {
  std::string nvcc;
  std::string cmake;          // CMAKE_CUDA_ARCHITECTURES
  std::string visual_studio;  // Code Generation
  std::string torch;          // TORCH_CUDA_ARCH_LIST
};

// Machine code for each of `gpus`, which are sorted, and optionally PTX for the last.
BuildFlags build_flags(const std::vector<cuda::Arch>& gpus, bool with_ptx);

// The fewest architectures whose machine code runs on all of `gpus`, which are sorted.
std::vector<cuda::Arch> minimal_targets(const std::vector<cuda::Arch>& gpus);

}  // namespace jitprobe::analysis
