// Finds libraries as the dynamic loader would, without running anything.
#pragma once

#include <string>
#include <vector>

namespace jitprobe::image {

std::vector<std::string> library_path_folders();

// The folders of ld.so.conf, then the built-in ones.
const std::vector<std::string>& system_library_folders();

}  // namespace jitprobe::image
