#pragma once

#include "cuda/binaries/walk.h"

namespace jitprobe::commands::inspect {

// Writes entries, unpacked, as FOLDER/FILE.CONTAINER.ENTRY.sm_90.cubin. It replaces no file.
class Extraction {
 public:
  explicit Extraction(std::string folder);

  // Returns the path of each entry in order; empty for one that is obfuscated.
  std::vector<std::string> write(const binaries::Binary& binary);

 private:
  std::string folder_;
  std::vector<std::string> stems_;
};

}  // namespace jitprobe::commands::inspect
