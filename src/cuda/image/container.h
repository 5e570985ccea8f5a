// A container: the entries among which the driver picks one for a module.
#pragma once

#include <string>
#include <vector>

#include "cuda/image/bytes.h"
#include "cuda/image/selection.h"

namespace jitprobe::image {

enum class Packing : uint8_t { plain, lz4, zstd, unreadable };

struct StoredEntry {
  Entry entry;
  Packing packing = Packing::plain;
  Bytes payload;
  uint64_t stored_size = 0;  // With its header.
  uint64_t unpacked_size = 0;
  std::string_view source_name;  // Mostly absent.
  std::string_view options;
  bool is_debug = false;
  Bytes header;  // Empty for a bare cubin or PTX.
};

struct Container {
  Bytes bytes;
  std::vector<StoredEntry> entries;
};

inline constexpr uint64_t max_unpacked_size = uint64_t{1} << 30U;

bool starts_with_container(Bytes bytes);

// Reads the headers of the container that `bytes` starts with.
Container parse_container(Bytes bytes);

// A container, or a bare cubin, PTX or Tile IR as a container of one. Nothing for anything else.
std::optional<Container> parse_image(Bytes bytes);

Entries entries_of(const Container& container);

// The one that the driver picks, even if loading it then fails. Null if none fits.
const StoredEntry* picked_entry(const Container& container, const Host& host);

// The entry's PTX text, cubin or IR. The result views the file, or `storage` if it was compressed.
Bytes unpack(const StoredEntry& entry, std::string& storage);

}  // namespace jitprobe::image
