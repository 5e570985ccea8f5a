// GPUs and drivers as users name them.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "cuda/arch/releases.h"

namespace jitprobe::cuda {

// "sm_86", "8.6", "86", "H100" or "RTX 4090". Throws Error.
Arch parse_gpu(std::string_view text);

// The same, with commas between them.
std::set<Arch> parse_gpu_list(const std::string& list);

// The desktop and data-centre architectures that the current toolkit builds for.
std::vector<Arch> current_gpus();

// NVIDIA does not promise that their machine code runs on another GPU, or another's on them.
bool is_tegra(Arch gpu);

// "580", "580.65.06", or a CUDA version such as "12.4". Throws Error.
Release parse_driver(std::string_view text);

}  // namespace jitprobe::cuda
