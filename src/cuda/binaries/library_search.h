// Finds libraries as the dynamic loader would, without running anything.
#pragma once

#include <string>
#include <vector>

namespace jitprobe::binaries {

std::vector<std::string> library_path_folders();

// The folders of ld.so.conf, then the built-in ones.
const std::vector<std::string>& system_library_folders();

// Every distinct file of that name on the loader's search path, in its order, without links.
std::vector<std::string> find_library_copies(const std::string& name);

}  // namespace jitprobe::binaries
