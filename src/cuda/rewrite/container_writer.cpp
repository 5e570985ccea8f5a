#include "cuda/rewrite/container_writer.h"

#include <lz4hc.h>

#include "cuda/image/content.h"
#include "cuda/image/elf.h"
#include "cuda/image/layout.h"

namespace jitprobe::rewrite {
namespace {

using image::EntryHeader;
using image::StoredEntry;

constexpr uint64_t entry_alignment = 8;

EntryHeader new_header(uint16_t kind, cuda::Arch arch) {
  EntryHeader header{.kind = kind,
                     .format = EntryHeader::usual_format,
                     .arch = static_cast<uint32_t>(arch.number),
                     .flags = EntryHeader::linux_64_bit_flags};
  if (arch.suffix == cuda::Arch::Suffix::specific) header.flags |= EntryHeader::specific_flag;
  if (arch.suffix == cuda::Arch::Suffix::family) header.flags |= EntryHeader::family_flag;
  return header;
}

// `extension` is what the header has after its fixed part.
Pieces assemble_entry(EntryHeader header, const Pieces& extension, const Pieces& payload) {
  header.header_size = static_cast<uint32_t>(sizeof header + extension.size());
  header.padded_size = aligned_up(payload.size(), entry_alignment);
  return Pieces().add_value(header).add(extension).add(payload).add_zeros(header.padded_size -
                                                                          payload.size());
}

// Empty options, and then binary data.
void add_options(EntryHeader& header, Pieces& extension, std::string_view data) {
  header.options_offset = static_cast<uint32_t>(sizeof header + extension.size());
  extension.add_value(image::OptionsPlace{
      static_cast<uint32_t>(header.options_offset + sizeof(image::OptionsPlace)),
      static_cast<uint32_t>(data.size())});
  extension.add_zeros(1).add(std::string(data)).pad_to_multiple_of(entry_alignment);
}

Pieces repacked_entry(const StoredEntry& entry, std::string content, bool compresses) {
  auto header = entry.header.read<EntryHeader>(0, "an entry's header");
  header.flags &= ~(EntryHeader::lz4_flag | EntryHeader::zstd_flag);
  header.compressed_size = 0;
  header.unpacked_size = 0;
  if (compresses && !content.empty() && content.size() <= image::max_unpacked_size) {
    const auto size = static_cast<int>(content.size());
    std::string packed(static_cast<size_t>(LZ4_compressBound(size)), '\0');
    header.compressed_size = static_cast<uint32_t>(
        LZ4_compress_HC(content.data(), packed.data(), size, static_cast<int>(packed.size()),
                        LZ4HC_CLEVEL_DEFAULT));
    header.unpacked_size = content.size();
    header.flags |= EntryHeader::lz4_flag;
    content = packed.substr(0, header.compressed_size);
  }
  return assemble_entry(header,
                        Pieces().add(std::string(after(entry.header.text(), sizeof header))),
                        Pieces().add(std::move(content)));
}

}  // namespace

Pieces cubin_entry(std::string cubin, cuda::Arch target, const StoredEntry& source) {
  const image::Elf elf = image::parse_elf(Bytes(cubin));
  EntryHeader header = new_header(EntryHeader::cubin_kind, target);
  header.major_version = 1;
  header.minor_version = elf.header.e_ident[EI_ABIVERSION];
  if (source.is_debug) header.flags |= EntryHeader::debug_flag;
  Pieces extension;
  if (!source.source_name.empty()) {
    header.identifier_offset = sizeof header;
    header.identifier_size = static_cast<uint32_t>(source.source_name.size());
    extension.add(std::string(source.source_name)).add_zeros(1).pad_to_multiple_of(entry_alignment);
  }
  // From sm_100 on, the header repeats the section that says which GPUs the cubin suits.
  constexpr int first_finalisable = 100;
  if (target.number >= first_finalisable) {
    header.flags |= EntryHeader::finalisable_flag;
    if (const Bytes suited = section_named(elf, ".nv.compat"); suited.size() != 0)
      add_options(header, extension, suited.text());
  }
  return assemble_entry(header, extension, Pieces().add(std::move(cubin)));
}

Pieces copied_entry(const StoredEntry& entry) {
  if (entry.header.size() != 0)
    return Pieces().refer_to({entry.header.text().data(), entry.stored_size});
  EntryHeader header = new_header(EntryHeader::ptx_kind, entry.entry.arch);
  header.major_version = static_cast<uint16_t>(entry.entry.ptx_version.major_version);
  header.minor_version = static_cast<uint16_t>(entry.entry.ptx_version.minor_version);
  Pieces extension;
  add_options(header, extension, "");
  return assemble_entry(
      header, extension,
      Pieces().refer_to(image::without_byte_order_mark(entry.payload.text())).add_zeros(1));
}

std::optional<std::string> without_ptx_text(const StoredEntry& cubin) {
  std::string storage;
  const Bytes content(unpack(cubin, storage).text());
  const image::Elf elf = image::parse_elf(content);
  std::optional<std::string> cleared;
  for (const image::ElfSection& section : elf.sections) {
    if (!image::holds_ptx_text(elf, section)) continue;
    if (!cleared) cleared.emplace(content.text());
    cleared->replace(section.header.sh_offset, section.header.sh_size, section.header.sh_size,
                     '\0');
  }
  return cleared;
}

Pieces entry_with(const StoredEntry& entry, std::string content) {
  return repacked_entry(entry, std::move(content), entry.packing != image::Packing::plain);
}

Pieces container_of(const Pieces& entries) {
  return Pieces()
      .add_value(image::ContainerHeader{image::ContainerHeader::expected_signature, entries.size()})
      .add(entries);
}

Pieces compressed_container(const Pieces& container) {
  const std::string whole = container.joined();
  Pieces entries;
  for (const StoredEntry& entry : image::parse_container(Bytes(whole)).entries) {
    if (entry.packing == image::Packing::plain) {
      entries.add(repacked_entry(entry, std::string(entry.payload.text()), true));
    } else {
      entries.add(copied_entry(entry).joined());
    }
  }
  return container_of(entries);
}

}  // namespace jitprobe::rewrite
