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
  size_t section_index = 0;     // In an ELF file.

  bool is_link_input() const { return contains(first(section, 8), "_nv_rel"); }
};

using Modules = std::vector<Module>;

bool has_kind(const Module& module, CodeKind kind);

inline constexpr std::string_view wrapper_section = ".nvFatBinSegment";

// Whether an ELF section of this name holds containers and nothing else.
constexpr bool lists_containers(std::string_view section) {
  return section == ".nv_fatbin" || section == "__nv_relfatbin";
}

enum class FileKind : uint8_t { unknown, image, elf, pe, archive };

// The first few KiB are enough, unless PTX opens with longer comments.
FileKind kind_of(Bytes file);

// Throws Error, with the offset, for a file that is cut or corrupt.
Modules find_modules(Bytes file);

// A container's address, as a trace has it: relative to where its executable or library is loaded.
// In any other file it is the offset. Both throw Error for a corrupt file.
uint64_t address_of(Bytes file, const Container& container);
std::optional<uint64_t> offset_at(Bytes file, uint64_t address);

// Each kind of file, for find_modules and the fuzzers.
Modules find_modules_in_elf(Bytes file);
Modules find_modules_in_pe(Bytes file);
Modules find_modules_in_archive(Bytes file);

struct ArchiveMember {
  std::string_view name;
  Bytes content;
};

// Of a static library, with its index and its table of long names.
std::vector<ArchiveMember> list_archive(Bytes file);
Modules find_modules_in_member(Bytes member, std::string_view name);

}  // namespace jitprobe::image
