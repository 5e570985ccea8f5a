// The `jitprobe bake` command that fixes a file without a rebuild.
#pragma once

#include "findings/advice/rebuild.h"

namespace jitprobe::analysis {

// Each is empty where baking cannot help, or is not allowed.
std::string bake_line_for_jit(const Build& build, const std::vector<cuda::Arch>& gpus);
std::string bake_line_for_shipping(const Build& build);

}  // namespace jitprobe::analysis
