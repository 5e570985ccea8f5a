// What an entry holds once it is unpacked.
#pragma once

#include <string>
#include <vector>

#include "image/container.h"

namespace jitprobe::image {

struct Content {
  std::vector<std::string> kernels;  // Mangled.
};

// Throws Error for an entry that is corrupt or obfuscated.
Content read_content(const StoredEntry& entry);

}  // namespace jitprobe::image
