// Reads 64-bit little-endian ELF: host executables, libraries and objects, and cubins.
#pragma once

#include <elf.h>

#include <optional>
#include <vector>

#include "cuda/image/bytes.h"
#include "support/lists.h"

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

// Also empty if there is no such section.
Bytes section_named(const Elf& elf, std::string_view name);

// Calls `visit(row, its offset in the file)` for each row of a table.
template <class Row>
void for_each_row(const Elf& elf, const ElfSection& section, const auto& visit) {
  const Bytes table = content_of(elf, section);
  for (uint64_t at = 0; table.holds(at, sizeof(Row)); at += sizeof(Row))
    visit(table.read<Row>(at, ""), table.file_offset() + at);
}

// Calls `visit(symbol, its name)` for each row of the symbol table, if there is one.
void for_each_symbol(const Elf& elf,
                     const std::function<void(const Elf64_Sym&, std::string_view)>& visit);

std::optional<uint64_t> offset_of_address(const Elf& elf, uint64_t address);
std::optional<uint64_t> address_of_offset(const Elf& elf, uint64_t offset);

}  // namespace jitprobe::image
