#include "cuda/image/elf.h"

#include <algorithm>

namespace jitprobe::image {
namespace {

template <class Row>
std::vector<Row> read_table(Bytes file, uint64_t offset, uint64_t count, std::string_view what) {
  if (count == 0) return {};
  const Bytes table = file.part(offset, std::min<uint64_t>(count, UINT32_MAX) * sizeof(Row), what);
  std::vector<Row> rows(table.size() / sizeof(Row));
  std::memcpy(rows.data(), table.text().data(), table.size());
  return rows;
}

std::vector<ElfSection> read_sections(Bytes file, const Elf64_Ehdr& header) {
  if (header.e_shoff == 0) return {};
  // Counts that do not fit the ELF header are kept in the first section's.
  const auto overflow = file.read<Elf64_Shdr>(header.e_shoff, "the section table");
  const uint64_t count = header.e_shnum != 0 ? header.e_shnum : overflow.sh_size;
  const uint64_t names_index =
      header.e_shstrndx != SHN_XINDEX ? header.e_shstrndx : overflow.sh_link;
  const auto headers = read_table<Elf64_Shdr>(file, header.e_shoff, count, "the section table");
  if (names_index >= headers.size()) file.fail(header.e_shoff, "the section names are missing");
  const Bytes names =
      file.part(headers[names_index].sh_offset, headers[names_index].sh_size, "the section names");
  return transformed(headers, [&names](const Elf64_Shdr& section) {
    return ElfSection{names.name_at(section.sh_name, "a section name"), section};
  });
}

}  // namespace

bool is_elf(Bytes file) { return file.text().starts_with(ELFMAG); }

Elf parse_elf(Bytes file) {
  const auto header = file.read<Elf64_Ehdr>(0, "the ELF header");
  if (!is_elf(file) || header.e_ident[EI_CLASS] != ELFCLASS64 ||
      header.e_ident[EI_DATA] != ELFDATA2LSB) {
    file.fail(0, "not a 64-bit little-endian ELF file");
  }
  return {file, header,
          read_table<Elf64_Phdr>(file, header.e_phoff, header.e_phnum, "the segment table"),
          read_sections(file, header)};
}

Bytes content_of(const Elf& elf, const ElfSection& section) {
  if (section.header.sh_type == SHT_NOBITS || section.header.sh_type == SHT_NULL) return {};
  return elf.file.part(section.header.sh_offset, section.header.sh_size, "a section");
}

Bytes section_named(const Elf& elf, std::string_view name) {
  const auto section = std::ranges::find(elf.sections, name, &ElfSection::name);
  return section == elf.sections.end() ? Bytes() : content_of(elf, *section);
}

void for_each_symbol(const Elf& elf,
                     const std::function<void(const Elf64_Sym&, std::string_view)>& visit) {
  const auto table = std::ranges::find_if(
      elf.sections, [](const ElfSection& section) { return section.header.sh_type == SHT_SYMTAB; });
  if (table == elf.sections.end() || table->header.sh_link >= elf.sections.size()) return;
  const Bytes names = content_of(elf, elf.sections[table->header.sh_link]);
  for_each_row<Elf64_Sym>(elf, *table, [&](const Elf64_Sym& symbol, uint64_t) {
    visit(symbol, names.name_at(symbol.st_name, "a symbol's name"));
  });
}

std::optional<uint64_t> offset_of_address(const Elf& elf, uint64_t address) {
  for (const Elf64_Phdr& segment : elf.segments) {
    if (segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_filesz) {
      return segment.p_offset + (address - segment.p_vaddr);
    }
  }
  return std::nullopt;
}

std::optional<uint64_t> address_of_offset(const Elf& elf, uint64_t offset) {
  for (const Elf64_Phdr& segment : elf.segments) {
    if (segment.p_type == PT_LOAD && offset - segment.p_offset < segment.p_filesz) {
      return segment.p_vaddr + (offset - segment.p_offset);
    }
  }
  return std::nullopt;
}

}  // namespace jitprobe::image
