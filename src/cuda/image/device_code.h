// Finds the containers in a file of any kind that nvcc or a linker writes. Only headers are read.
#pragma once

#include <string>
#include <vector>

#include "cuda/image/container.h"

namespace jitprobe::image {

struct Module {
  Container container;
  std::string_view member;  // Of an archive.
  std::string_view section;
  bool registered = false;      // If not with the CUDA runtime, the program loads it itself.
  bool is_device_link = false;  // Which inputs it has is set up at run time, not in the file.

  bool is_link_input() const { return section.starts_with("__nv_rel"); }
};

using Modules = std::vector<Module>;

enum class FileKind : uint8_t { unknown, image, elf, pe, archive };

// The first few KiB are enough, unless PTX opens with longer comments.
FileKind kind_of(Bytes file);

// Throws Error, with the offset, for a file that is cut or corrupt.
Modules find_modules(Bytes file);

// Each kind of file, for find_modules and the fuzzers.
Modules find_modules_in_elf(Bytes file);
Modules find_modules_in_pe(Bytes file);
Modules find_modules_in_archive(Bytes file);

}  // namespace jitprobe::image
