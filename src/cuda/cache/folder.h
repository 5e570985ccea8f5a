// The driver's JIT cache on disk: a file `index`, and one file x/y/HASH for each entry.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "support/time.h"

namespace jitprobe::cache {

struct EntryFile {
  std::string path;
  uint64_t size = 0;
  Nanos written{};  // Since 1970.
};

// Only reads.
std::vector<EntryFile> list_entries(const std::string& folder);

std::string index_path(const std::string& folder);

}  // namespace jitprobe::cache
