#pragma once

#include <string>
#include <vector>

namespace jitprobe::binaries {

// The folders of libraries in the wheels of the python3 on PATH.
std::vector<std::string> folders_of_wheels();

// The folders in which another copy of a library may lie, the nearest to `files` first: their own,
// those of their wheels and conda environments, the loader's, and those of the CUDA toolkits.
std::vector<std::string> find_nearby_folders(const std::vector<std::string>& files);

}  // namespace jitprobe::binaries
