// What an entry holds once it is unpacked.
#pragma once

#include <string>
#include <vector>

#include "cuda/image/container.h"
#include "cuda/image/device_code.h"
#include "cuda/image/elf.h"

namespace jitprobe::image {

struct Content {
  std::vector<std::string> kernels;  // Mangled.
  bool has_code = false;       // Data counts too. False for a link stub or a file of host code.
  bool has_ptx_text = false;   // In a cubin, left there by -G or -lineinfo.
  bool is_debug = false;       // PTX that was built with -G.
  std::optional<int> toolkit;  // Of a cubin or Tile IR: 12080 for CUDA 12.8.
  int ptx_target = 0;          // Of a cubin: 80 if it was made from compute_80. 0 if unknown.
};

// Throws Error for an entry that is corrupt or obfuscated.
Content read_content(const StoredEntry& entry);
// An entry that cannot be read is taken to have some.
inline bool may_have_code(const StoredEntry& entry) {
  return entry.packing == Packing::unreadable || read_content(entry).has_code;
}

Content read_ptx(std::string_view text);
Content read_cubin(Bytes bytes);

// Whether -G or -lineinfo left PTX in this section of a cubin, and nobody has cleared it.
bool holds_ptx_text(const Elf& cubin, const ElfSection& section);

// The newest toolkit behind any of the modules; nothing if it is unknown.
std::optional<int> newest_toolkit_of(const Modules& modules);

}  // namespace jitprobe::image
