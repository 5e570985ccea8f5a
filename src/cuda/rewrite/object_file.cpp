// An object has no addresses yet. Its section of containers simply changes size, and the symbols
// and relocations that count from that section's start follow.
#include "cuda/rewrite/elf_parts.h"
#include "cuda/rewrite/rewrite.h"

namespace jitprobe::rewrite {
namespace {

using image::ElfSection;

class ObjectRewriter {
 public:
  explicit ObjectRewriter(Bytes file)
      : elf_(image::parse_elf(file)),
        file_(file),
        headers_(transformed(elf_.sections, &ElfSection::header)) {}

  Pieces rewrite(Replacements& replacements) {
    for (const auto& [section, modules] : modules_by_section(elf_)) {
      const auto is_replaced = [&](const image::Module& each) { return replacements.has(each); };
      if (std::ranges::none_of(modules, is_replaced)) continue;
      if (image::lists_containers(modules.front().section)) {
        refill(section, modules, replacements);
      } else {
        for (const image::Module& module : modules) replacements.overwrite(module, file_);
      }
    }
    if (!places_.empty()) {
      move_relocations(move_symbols());
      move_sections();
    }
    return file_.result();
  }

 private:
  struct Place {
    uint64_t start;
    uint64_t size;
  };

  void refill(size_t section, const image::Modules& modules, const Replacements& replacements) {
    Elf64_Shdr& header = headers_[section];
    Pieces content;
    for (const image::Module& module : modules) {
      const Pieces container = replacements.content_of(module);
      places_[section][module.container.bytes.file_offset() - header.sh_offset] = {
          content.size(), container.size()};
      content.add(container).pad_to_multiple_of(container_alignment);
    }
    places_[section][header.sh_size] = {content.size(), 0};
    const uint64_t old_size = std::exchange(header.sh_size, content.size());
    // What follows in the file keeps its alignment.
    constexpr uint64_t step = 64;
    file_.replace(header.sh_offset, old_size,
                  content.add_zeros((old_size - content.size()) % step));
  }

  const Place* place_of(size_t section, uint64_t offset) const {
    const auto places = places_.find(section);
    if (places == places_.end()) return nullptr;
    const auto place = places->second.find(offset);
    return place == places->second.end() ? nullptr : &place->second;
  }

  // Returns the section that each section symbol stands for, by the symbol's index.
  std::map<uint64_t, size_t> move_symbols() {
    const auto find = [this](uint32_t type) {
      return std::ranges::find(elf_.sections, type,
                               [](const ElfSection& each) { return each.header.sh_type; });
    };
    const auto symbols = find(SHT_SYMTAB);
    const auto large_indexes = find(SHT_SYMTAB_SHNDX);
    std::map<uint64_t, size_t> section_symbols;
    if (symbols == elf_.sections.end()) return section_symbols;
    for_each_row<Elf64_Sym>(elf_, *symbols, [&](Elf64_Sym symbol, uint64_t at) {
      const uint64_t index = (at - symbols->header.sh_offset) / sizeof symbol;
      size_t section = symbol.st_shndx < SHN_LORESERVE ? symbol.st_shndx : SHN_UNDEF;
      if (symbol.st_shndx == SHN_XINDEX && large_indexes != elf_.sections.end())
        section = content_of(elf_, *large_indexes).read<uint32_t>(index * 4, "a section's index");
      if (!places_.contains(section)) return;
      if (ELF64_ST_TYPE(symbol.st_info) == STT_SECTION) {
        section_symbols[index] = section;
        return;
      }
      const Place* place = place_of(section, symbol.st_value);
      if (place == nullptr) elf_.file.fail(at, "a symbol points into the middle of a container");
      symbol.st_value = place->start;
      if (symbol.st_size != 0) symbol.st_size = place->size;
      file_.overwrite_value(at, symbol);
    });
    return section_symbols;
  }

  void move_relocations(const std::map<uint64_t, size_t>& section_symbols) {
    for (const ElfSection& table : elf_.sections) {
      if (table.header.sh_type != SHT_RELA) continue;
      for_each_row<Elf64_Rela>(elf_, table, [&](Elf64_Rela relocation, uint64_t at) {
        const auto section = section_symbols.find(ELF64_R_SYM(relocation.r_info));
        if (section == section_symbols.end()) return;
        // On x86-64, an address relative to the instruction is given as 4 bytes less.
        const auto addend = static_cast<uint64_t>(relocation.r_addend);
        const uint64_t bias = place_of(section->second, addend) == nullptr ? 4 : 0;
        const Place* place = place_of(section->second, addend + bias);
        if (place == nullptr)
          elf_.file.fail(at, "a relocation points into the middle of a container");
        relocation.r_addend = static_cast<int64_t>(place->start - bias);
        file_.overwrite_value(at, relocation);
      });
    }
  }

  void move_sections() {
    for (Elf64_Shdr& header : headers_) header.sh_offset = file_.new_offset(header.sh_offset);
    file_.overwrite(elf_.header.e_shoff, table_of(headers_));
    file_.overwrite_value(offsetof(Elf64_Ehdr, e_shoff), file_.new_offset(elf_.header.e_shoff));
  }

  image::Elf elf_;
  Splices file_;
  std::vector<Elf64_Shdr> headers_;
  // For each refilled section: where the container at an old offset is now.
  std::map<size_t, std::map<uint64_t, Place>> places_;
};

}  // namespace

Pieces rewrite_object_file(Bytes file, Replacements& replacements) {
  return ObjectRewriter(file).rewrite(replacements);
}

}  // namespace jitprobe::rewrite
