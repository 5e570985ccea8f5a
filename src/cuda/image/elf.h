// Reads 64-bit little-endian ELF: host executables, libraries and objects, and cubins.
#pragma once

#include <elf.h>

#include <optional>
#include <vector>

#include "cuda/image/bytes.h"

namespace jitprobe::image {

struct ElfSection {
  std::string_view name;
  Elf64_Shdr header;
};

struct Elf {
  Bytes file;
  Elf64_Ehdr header;
  std::vector<Elf64_Phdr> segments;
  std::vector<ElfSection> sections;
};

bool is_elf(Bytes file);

Elf parse_elf(Bytes file);

// Empty for a section that takes no room in the file.
Bytes content_of(const Elf& elf, const ElfSection& section);

std::optional<uint64_t> offset_of_address(const Elf& elf, uint64_t address);
std::optional<uint64_t> address_of_offset(const Elf& elf, uint64_t offset);

}  // namespace jitprobe::image
