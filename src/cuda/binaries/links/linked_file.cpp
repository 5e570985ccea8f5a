#include "cuda/binaries/links/linked_file.h"

#include <map>

#include "cuda/image/elf.h"
#include "support/views.h"

namespace jitprobe::binaries {
namespace {

using image::Bytes;

// By the number with which a symbol refers to it.
using Versions = std::map<uint16_t, Symbol>;

Bytes section_of_type(const image::Elf& elf, uint32_t type, Bytes* names = nullptr) {
  for (const image::ElfSection& section : elf.sections) {
    if (section.header.sh_type != type) continue;
    if (names != nullptr && section.header.sh_link < elf.sections.size())
      *names = content_of(elf, elf.sections[section.header.sh_link]);
    return content_of(elf, section);
  }
  return {};
}

// Each row gives the distance to the next, and the last gives 0.
template <class Row>
void for_each_chained(Bytes table, uint64_t at, uint32_t Row::*next, const auto& visit) {
  constexpr int most_rows = 1024;
  for (int count = 0; count < most_rows && table.holds(at, sizeof(Row)); ++count) {
    const auto row = table.read<Row>(at, "");
    visit(row, at);
    if (row.*next == 0) return;
    at += row.*next;
  }
}

Versions read_versions(const image::Elf& elf, Bytes names) {
  Versions versions;
  const Bytes defined = section_of_type(elf, SHT_GNU_verdef);
  for_each_chained(defined, 0, &Elf64_Verdef::vd_next, [&](const Elf64_Verdef& row, uint64_t at) {
    const auto first_name = defined.read<Elf64_Verdaux>(at + row.vd_aux, "a version");
    if ((row.vd_flags & VER_FLG_BASE) == 0)
      versions[row.vd_ndx] = {.version = names.name_at(first_name.vda_name, "a version")};
  });
  const Bytes needed = section_of_type(elf, SHT_GNU_verneed);
  for_each_chained(needed, 0, &Elf64_Verneed::vn_next, [&](const Elf64_Verneed& file, uint64_t at) {
    const auto add = [&](const Elf64_Vernaux& row, uint64_t /*at*/) {
      versions[row.vna_other] = {.version = names.name_at(row.vna_name, "a version"),
                                 .library = names.name_at(file.vn_file, "a library's name")};
    };
    for_each_chained(needed, at + file.vn_aux, &Elf64_Vernaux::vna_next, add);
  });
  return versions;
}

}  // namespace

LinkedFile::LinkedFile(std::string path)
    : path_(std::move(path)), file_(path_), dynamic_(read_dynamic_section(Bytes(file_.content()))) {
  constexpr uint16_t version_number_bits = 0x7FFF;
  const image::Elf elf = image::parse_elf(Bytes(file_.content()));
  // libc can be run too.
  is_executable_ = dynamic_.soname.empty() &&
                   std::ranges::count(elf.segments, uint32_t{PT_INTERP}, &Elf64_Phdr::p_type) != 0;
  has_device_code_ = section_named(elf, ".nv_fatbin").size() != 0;
  Bytes names;
  const Bytes symbols = section_of_type(elf, SHT_DYNSYM, &names);
  const Bytes numbers = section_of_type(elf, SHT_GNU_versym);
  Versions versions = read_versions(elf, names);
  for (const auto& [number, each] : versions) {
    if (each.library.empty()) versions_.insert(each.version);
  }
  for (uint64_t index = 1; index < symbols.size() / sizeof(Elf64_Sym); ++index) {
    const auto row = symbols.read<Elf64_Sym>(index * sizeof(Elf64_Sym), "");
    const uint16_t number = numbers.holds(index * 2, 2) ? numbers.read<uint16_t>(index * 2, "") : 0;
    Symbol symbol = versions[number & version_number_bits];
    symbol.name = names.name_at(row.st_name, "a symbol's name");
    if (row.st_shndx != SHN_UNDEF) {
      definitions_.emplace(symbol.name, symbol.version);
    } else if (ELF64_ST_BIND(row.st_info) == STB_GLOBAL) {
      needs_.push_back(symbol);
    }
  }
}

std::string_view LinkedFile::name() const {
  return dynamic_.soname.empty() ? base_name(path_) : dynamic_.soname;
}

bool LinkedFile::answers_to(std::string_view name) const {
  name = base_name(name);
  std::string_view own = base_name(path_);
  return dynamic_.soname == name || (consume(own, name) && (own.empty() || own.starts_with('.')));
}

bool LinkedFile::defines(const Symbol& symbol) const {
  const auto [begin, end] = definitions_.equal_range(symbol.name);
  return std::any_of(begin, end, [&symbol](const auto& each) {
    return symbol.version.empty() || each.second.empty() || each.second == symbol.version;
  });
}

}  // namespace jitprobe::binaries
