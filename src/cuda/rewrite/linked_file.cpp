// Decides where each container of a program or library goes, and points its wrapper there.
#include "cuda/rewrite/container_pointers.h"
#include "cuda/rewrite/rewrite.h"
#include "cuda/rewrite/segment_layout.h"
#include "support/error.h"

namespace jitprobe::rewrite {
namespace {

class LinkedRewriter {
 public:
  LinkedRewriter(const image::Elf& elf, const ContainerPointers& movable, bool may_cut)
      : elf_(elf), movable_(movable), file_(elf.file), layout_(elf, file_, may_cut) {}

  std::optional<Pieces> rewrite(Replacements& replacements) {
    for (const auto& [section, modules] : modules_by_section(elf_)) {
      if (std::ranges::any_of(modules, [&](const auto& each) { return replacements.has(each); }))
        rewrite_section(section, modules, replacements);
    }
    if (moves_.empty()) return file_.result();
    if (!layout_.finish()) return std::nullopt;
    move_symbols();
    return file_.result();
  }

 private:
  struct Move {
    size_t section;
    uint64_t address;
    uint64_t size;
  };

  uint64_t address_of(const image::Module& module) const {
    const Elf64_Shdr& section = elf_.sections.at(module.section_index).header;
    return section.sh_addr + (module.container.bytes.file_offset() - section.sh_offset);
  }

  bool can_move(const image::Module& module) const {
    return image::lists_containers(module.section) && movable_.contains(address_of(module));
  }

  // Up to the last pinned container, each keeps its place, and the rest are packed behind it. If
  // that leaves too little room, all that can move go to the new segment.
  void rewrite_section(size_t section, const image::Modules& modules, Replacements& replacements) {
    auto rest = modules.end();
    while (rest != modules.begin() && can_move(*std::prev(rest))) --rest;
    const Elf64_Shdr header = elf_.sections.empty() ? Elf64_Shdr{} : elf_.sections[section].header;
    uint64_t kept = rest == modules.end() ? header.sh_size : address_of(*rest) - header.sh_addr;
    if (rest == modules.begin()) kept = 0;
    image::Modules moving(rest, modules.end());
    const std::span in_place(modules.begin(), rest);
    const bool fits = packed(moving, replacements).size() <= header.sh_size - kept &&
                      std::ranges::none_of(in_place, [&](const image::Module& each) {
                        return can_move(each) &&
                               replacements.content_of(each).size() > each.container.bytes.size();
                      });
    for (const image::Module& module : in_place) {
      if (!fits && can_move(module)) {
        const Bytes old = module.container.bytes;
        file_.overwrite(old.file_offset(), Pieces().add_zeros(old.size()));
        moving.push_back(module);
      } else {
        replacements.overwrite(module, file_);
      }
    }
    if (moving.empty()) return;
    const Pieces content = packed(moving, replacements);
    layout_.shorten(section, fits ? kept + content.size() : kept);
    if (fits) file_.overwrite(header.sh_offset + kept, content);
    const size_t home = fits ? section : layout_.append(section, content);
    uint64_t address = fits ? header.sh_addr + kept : layout_.header_of(home).sh_addr;
    for (const image::Module& module : moving) {
      const uint64_t size = replacements.content_of(module).size();
      moves_[address_of(module)] = {home, address, size};
      for (const uint64_t pointer : movable_.at(address_of(module)))
        file_.overwrite_value(pointer, address);
      address += aligned_up(size, container_alignment);
    }
  }

  static Pieces packed(const image::Modules& modules, const Replacements& replacements) {
    Pieces content;
    for (const image::Module& module : modules)
      content.add(replacements.content_of(module)).pad_to_multiple_of(container_alignment);
    return content;
  }

  // Only debuggers and linters read these.
  void move_symbols() {
    for (const image::ElfSection& table : elf_.sections) {
      if (table.header.sh_type != SHT_SYMTAB) continue;
      for_each_row<Elf64_Sym>(elf_, table, [this](Elf64_Sym symbol, uint64_t at) {
        if (symbol.st_shndx == SHN_UNDEF || symbol.st_shndx >= elf_.sections.size()) return;
        const image::ElfSection& section = elf_.sections[symbol.st_shndx];
        const uint64_t shift = layout_.header_of(symbol.st_shndx).sh_addr - section.header.sh_addr;
        const auto move = moves_.find(symbol.st_value);
        if (move != moves_.end() && image::lists_containers(section.name)) {
          symbol.st_shndx = static_cast<uint16_t>(move->second.section);
          symbol.st_value = move->second.address;
          if (symbol.st_size != 0) symbol.st_size = move->second.size;
        } else if (shift != 0 || layout_.index_of(symbol.st_shndx) != symbol.st_shndx) {
          symbol.st_shndx = static_cast<uint16_t>(layout_.index_of(symbol.st_shndx));
          symbol.st_value += shift;
        } else {
          return;
        }
        file_.overwrite_value(at, symbol);
      });
    }
  }

  const image::Elf& elf_;
  const ContainerPointers& movable_;
  Splices file_;
  SegmentLayout layout_;
  std::map<uint64_t, Move> moves_;  // By the old address.
};

}  // namespace

Pieces rewrite_linked_file(Bytes file, Replacements& replacements) {
  const image::Elf elf = image::parse_elf(file);
  const ContainerPointers movable = find_movable_containers(elf);
  // A cut takes a row of the segment table, which may cost more than it saves, or find no room.
  const auto cut = LinkedRewriter(elf, movable, true).rewrite(replacements);
  if (cut && cut->size() < file.size()) return *cut;
  const auto whole = LinkedRewriter(elf, movable, false).rewrite(replacements);
  if (!whole && !cut) throw Error("its table of segments has no room for another");
  return !whole || (cut && cut->size() < whole->size()) ? *cut : *whole;
}

}  // namespace jitprobe::rewrite
