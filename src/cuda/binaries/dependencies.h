// The libraries that a program needs, found as the loader would find them, without running
// anything.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cuda/image/bytes.h"

namespace jitprobe::binaries {

struct DynamicSection {
  uint16_t machine = 0;
  std::string soname;
  std::vector<std::string> needed;
  std::string rpath;
  std::optional<std::string> runpath;
};

DynamicSection read_dynamic_section(image::Bytes file);

// `origin` is the file's folder.
std::vector<std::string> run_path_folders(const DynamicSection& dynamic, const std::string& origin);

struct Dependencies {
  std::vector<std::string> found;                            // In the order of loading.
  std::vector<std::pair<std::string, std::string>> missing;  // Who needs it, and its name.
};

Dependencies find_dependencies(const std::string& path);

}  // namespace jitprobe::binaries
