#include "cuda/image/content.h"

#include <set>

#include "cuda/arch/toolkits.h"
#include "cuda/image/elf.h"
#include "cuda/image/layout.h"
#include "cuda/image/ptx_text.h"
#include "cuda/image/tile_ir.h"

namespace jitprobe::image {
namespace {

// A cubin gives its toolkit as 128 for 12.8: in its ELF version, and from ABI 8 on in a note.
int toolkit_of(const Elf& elf) {
  constexpr uint64_t place_in_note = 28;
  const Bytes note = section_named(elf, ".note.nv.cuinfo");
  const uint32_t version =
      note.holds(place_in_note, 2) ? note.read<uint16_t>(place_in_note, "") : elf.header.e_version;
  return version < 50 || version > 999 ? 0
                                       : static_cast<int>(version / 10 * 1000 + version % 10 * 10);
}

// Up to ABI 7 it is in the ELF flags, and from then on in the same note.
int ptx_target_of(const Elf& elf) {
  constexpr uint8_t first_abi_with_note = 8;
  constexpr uint64_t place_in_note = 26;
  if (elf.header.e_ident[EI_ABIVERSION] < first_abi_with_note)
    return static_cast<int>(elf.header.e_flags >> 16U & 0xFFU);
  const Bytes note = section_named(elf, ".note.nv.cuinfo");
  return note.holds(place_in_note, 2) ? note.read<uint16_t>(place_in_note, "") : 0;
}

}  // namespace

Content read_ptx(std::string_view text) {
  Content content;
  const std::string_view target = after(text, text.find("\n.target"));
  content.is_debug = contains(first(target, target.find('\n', 1)), "debug");
  bool names_kernel = false;
  for (std::string_view token; !(token = next_token(text)).empty();) {
    if (names_kernel) content.kernels.emplace_back(token);
    names_kernel = token == ".entry";
    content.has_code |= names_kernel || token == ".func" || token == ".global" || token == ".const";
  }
  return content;
}

bool holds_ptx_text(const Elf& cubin, const ElfSection& section) {
  return contains(section.name, "nv_debug_ptx_txt") &&
         content_of(cubin, section).text().find_first_not_of('\0') != std::string_view::npos;
}

Content read_cubin(Bytes bytes) {
  constexpr uint8_t kernel_flag = 0x10;  // In st_other; device functions lack it.
  const Elf elf = parse_elf(bytes);
  Content content{.toolkit = toolkit_of(elf), .ptx_target = ptx_target_of(elf)};
  for (const ElfSection& section : elf.sections) {
    for (const char* prefix : {".text.", ".nv.global", ".nv.constant"})
      content.has_code |= section.name.starts_with(prefix);
    content.has_ptx_text |= holds_ptx_text(elf, section);
  }
  content.has_ptx_text &= content.has_code;
  for_each_symbol(elf, [&content](const Elf64_Sym& symbol, std::string_view name) {
    if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && (symbol.st_other & kernel_flag) != 0 &&
        symbol.st_shndx != SHN_UNDEF)
      content.kernels.emplace_back(name);
  });
  return content;
}

Content read_content(const StoredEntry& entry) {
  std::string storage;
  if (entry.entry.kind == CodeKind::ptx) return read_ptx(unpack(entry, storage).text());
  if (entry.entry.kind == CodeKind::cubin) return read_cubin(unpack(entry, storage));
  if (entry.entry.kind == CodeKind::tile_ir) return read_tile_ir(unpack(entry, storage).text());
  return {};
}

std::optional<int> newest_toolkit_of(const Modules& modules) {
  std::optional<int> newest;
  // Unpacking is slow, and modules with the same entries were almost always built together.
  std::set<Entries> seen;
  for (const Module& module : modules) {
    if (!seen.insert(entries_of(module.container)).second) continue;
    const StoredEntry* versioned = nullptr;
    std::optional<int> from_ptx;
    for (const StoredEntry& stored : module.container.entries) {
      if (stored.entry.kind == CodeKind::ptx)
        from_ptx = cuda::toolkit_of_ptx(stored.entry.ptx_version);
      const bool has_version = stored.entry.kind == CodeKind::cubin ||
                               (stored.entry.kind == CodeKind::tile_ir && versioned == nullptr);
      if (has_version && stored.packing != Packing::unreadable) versioned = &stored;
    }
    const bool must_unpack = !from_ptx && versioned != nullptr;
    newest = std::max(newest, must_unpack ? read_content(*versioned).toolkit : from_ptx);
  }
  return newest;
}

}  // namespace jitprobe::image
