#include "cuda/image/container.h"

#include <lz4.h>
#include <zstd.h>

#include "cuda/image/layout.h"
#include "support/text.h"

namespace jitprobe::image {
namespace {

Packing packing_of(const EntryHeader& header) {
  constexpr uint64_t unreadable =
      EntryHeader::obfuscated_flag | EntryHeader::zlib_flag | EntryHeader::second_lz4_flag;
  if ((header.flags & unreadable) != 0) return Packing::unreadable;
  if ((header.flags & EntryHeader::zstd_flag) != 0) return Packing::zstd;
  return (header.flags & EntryHeader::lz4_flag) != 0 ? Packing::lz4 : Packing::plain;
}

// Neither format can expand more than this, so a larger claim is a lie and gets no memory.
uint64_t largest_plausible_size(const StoredEntry& entry) {
  return entry.payload.size() * (entry.packing == Packing::lz4 ? 256 : 32768);
}

StoredEntry parse_stored_entry(Bytes rest) {
  const auto header = rest.read<EntryHeader>(0, "an entry's header");
  if (!fits_in(header, rest.size())) {
    rest.fail(0, format("an entry claims {} + {} bytes, but its container has {} left",
                        header.header_size, header.padded_size, rest.size()));
  }
  StoredEntry stored{.entry = entry_of(header),
                     .packing = packing_of(header),
                     .payload = rest.part(header.header_size, header.padded_size, "an entry"),
                     .stored_size = header.header_size + header.padded_size,
                     .unpacked_size = header.padded_size};
  if (stored.packing != Packing::plain && header.compressed_size != 0) {
    stored.payload = stored.payload.part(0, header.compressed_size, "a compressed entry");
    stored.unpacked_size = header.unpacked_size;
    if (stored.unpacked_size > std::min(max_unpacked_size, largest_plausible_size(stored))) {
      rest.fail(
          0,
          format(
              "an entry of {} claims to unpack to {}, which is impossible or past the limit of {}",
              human_size(stored.payload.size()), human_size(stored.unpacked_size),
              human_size(max_unpacked_size)));
    }
  }
  if (rest.holds(header.identifier_offset, header.identifier_size)) {
    stored.source_name =
        first(after(rest.text(), header.identifier_offset), header.identifier_size);
  }
  if (header.options_offset != 0 && rest.holds(header.options_offset, sizeof(OptionsPlace))) {
    const auto place = rest.read<OptionsPlace>(header.options_offset, "");
    stored.options = first(after(rest.text(), place.offset), place.size);
  }
  stored.is_debug = (header.flags & EntryHeader::debug_flag) != 0;
  stored.header = rest.part(0, header.header_size, "");
  return stored;
}

}  // namespace

bool starts_with_container(Bytes bytes) {
  return bytes.holds(0, sizeof(uint64_t)) &&
         bytes.read<uint64_t>(0, "") == ContainerHeader::expected_signature;
}

Container parse_container(Bytes bytes) {
  const auto header = bytes.read<ContainerHeader>(0, "a container's header");
  if (!starts_with_container(bytes)) bytes.fail(0, "expected a fat binary container");
  Bytes rest = bytes.part(sizeof header, header.entries_size, "a container");
  Container container{bytes.part(0, sizeof header + rest.size(), ""), {}};
  while (rest.size() != 0) {
    container.entries.push_back(parse_stored_entry(rest));
    rest = rest.from(container.entries.back().stored_size, "");
  }
  return container;
}

std::optional<Container> parse_image(Bytes bytes) {
  if (starts_with_container(bytes)) return parse_container(bytes);
  auto entry = entry_of_ptx(bytes.text());
  if (!entry) entry = entry_of_tile_ir(bytes.text());
  if (!entry && bytes.holds(0, sizeof(Elf64_Ehdr)))
    entry = entry_of_cubin(bytes.read<Elf64_Ehdr>(0, ""));
  if (!entry) return std::nullopt;
  return Container{bytes, {{*entry, Packing::plain, bytes, bytes.size(), bytes.size(), {}}}};
}

Entries entries_of(const Container& container) {
  return transformed(container.entries, &StoredEntry::entry);
}

const StoredEntry* picked_entry(const Container& container, const Host& host) {
  const auto picked = select_entry(entries_of(container), host).entry;
  return picked ? &container.entries[*picked] : nullptr;
}

Bytes unpack(const StoredEntry& entry, std::string& storage) {
  if (entry.packing == Packing::unreadable) {
    entry.payload.fail(0, "the entry is obfuscated, or packed in a way that jitprobe cannot read");
  }
  std::string_view content = entry.payload.text();
  if (entry.packing != Packing::plain) {
    storage.resize(entry.unpacked_size);
    const auto size =
        entry.packing == Packing::zstd
            ? ZSTD_decompress(storage.data(), storage.size(), content.data(), content.size())
            : static_cast<size_t>(LZ4_decompress_safe(content.data(), storage.data(),
                                                      static_cast<int>(content.size()),
                                                      static_cast<int>(storage.size())));
    if (size != storage.size()) entry.payload.fail(0, "a compressed entry is corrupt");
    content = storage;
  }
  if (entry.entry.kind == CodeKind::ptx) content = first(content, content.find('\0'));
  return Bytes(content, entry.payload.file_offset());
}

}  // namespace jitprobe::image
