#include "cuda/image/device_code.h"

#include "cuda/image/elf.h"
#include "cuda/image/host_files/pe.h"
#include "cuda/image/layout.h"
#include "cuda/image/module_search.h"

namespace jitprobe::image {
namespace {

// A bare cubin's ELF header does not show an `a` target. Its .nv.compat section does, in one of
// its attributes of four bytes; those of one format have that many more bytes after them.
bool is_for_one_gpu(const Elf& cubin) {
  struct Attribute {
    uint8_t format;
    uint8_t id;
    uint16_t value;
  };
  constexpr uint8_t sized_format = 4;
  constexpr uint8_t specific_target_id = 9;
  const Bytes list = section_named(cubin, ".nv.compat");
  for (uint64_t at = 0; list.holds(at, sizeof(Attribute)); at += sizeof(Attribute)) {
    const auto attribute = list.read<Attribute>(at, "");
    if (attribute.id == specific_target_id) return attribute.value == 1;
    if (attribute.format == sized_format) at += attribute.value;
  }
  return false;
}

}  // namespace

bool has_kind(const Module& module, CodeKind kind) {
  return std::ranges::any_of(module.container.entries,
                             [kind](const StoredEntry& each) { return each.entry.kind == kind; });
}

FileKind kind_of(Bytes file) {
  const std::string_view text = file.text();
  if (is_elf(file)) {
    if (!file.holds(0, sizeof(Elf64_Ehdr))) return FileKind::elf;
    const auto header = file.read<Elf64_Ehdr>(0, "");
    // CUDA has had no 32-bit or big-endian host since release 11.
    if (header.e_ident[EI_CLASS] == ELFCLASS32 || header.e_ident[EI_DATA] == ELFDATA2MSB)
      return FileKind::unknown;
    return entry_of_cubin(header) ? FileKind::image : FileKind::elf;
  }
  if (is_pe(file)) return FileKind::pe;
  if (text.starts_with("!<arch>\n") || text.starts_with("!<thin>\n")) return FileKind::archive;

  const bool is_image =
      text.starts_with("\x50\xED\x55\xBA") || entry_of_ptx(text) || entry_of_tile_ir(text);
  return is_image ? FileKind::image : FileKind::unknown;
}

Modules find_modules(Bytes file) {
  Modules modules;
  switch (kind_of(file)) {
    case FileKind::elf:
      return find_modules_in_elf(file);
    case FileKind::pe:
      return find_modules_in_pe(file);
    case FileKind::archive:
      return find_modules_in_archive(file);
    case FileKind::image:
      if (is_elf(file) || entry_of_ptx(file.text()) || entry_of_tile_ir(file.text())) {
        modules.push_back({.container = *parse_image(file), .registered = true});
        if (is_elf(file) && is_for_one_gpu(parse_elf(file))) {
          modules.back().container.entries.front().entry.arch.suffix = Arch::Suffix::specific;
        }
      } else {
        add_listed_containers(file, "", true, modules);
      }
      return modules;
    default:
      return modules;
  }
}

uint64_t address_of(Bytes file, const Container& container) {
  const uint64_t offset = container.bytes.file_offset();
  if (kind_of(file) == FileKind::elf) return address_of_offset(parse_elf(file), offset).value_or(0);
  return kind_of(file) == FileKind::pe ? pe_address_of_offset(file, offset).value_or(0) : offset;
}

std::optional<uint64_t> offset_at(Bytes file, uint64_t address) {
  if (kind_of(file) == FileKind::elf) return offset_of_address(parse_elf(file), address);
  return kind_of(file) == FileKind::pe ? pe_offset_of_address(file, address) : address;
}

}  // namespace jitprobe::image
