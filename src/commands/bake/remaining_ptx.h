#pragma once

#include <string>
#include <vector>

#include "cuda/binaries/walk.h"

namespace jitprobe::commands::bake {

// Every place in a file of any kind from which PTX can be had. `name` stands for `path` in them.
std::vector<binaries::FileProblem> find_remaining_ptx(const std::string& path,
                                                      const std::string& name);

}  // namespace jitprobe::commands::bake
