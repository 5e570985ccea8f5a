// What would go wrong in the loader, told from the files and this process's variables alone.
#pragma once

#include "cuda/binaries/links/link_check.h"

namespace jitprobe::binaries {

// For an executable, or a library that a host such as Python loads.
std::vector<LinkFault> predict_link_faults(const std::string& path);

// A folder of LD_LIBRARY_PATH whose copies of NVIDIA's libraries hide different ones.
struct Shadowing {
  std::string entry;
  std::vector<std::string> libraries;
  std::string hidden;  // The first of the other copies.
};

std::vector<Shadowing> find_shadowing();

}  // namespace jitprobe::binaries
