// The driver's JIT cache on disk: a file `index`, and one file x/y/HASH for each entry.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "os/clock.h"

namespace jitprobe::cache {

struct EntryFile {
  std::string path;
  uint64_t size = 0;
  Nanos written{};  // Since 1970.
};

// Only reads.
std::vector<EntryFile> list_entries(const std::string& folder);

std::string index_path(const std::string& folder);

// Whether the folder's file system has no room for even a small entry.
bool is_disk_full(const std::string& folder);

// "ext4", "NFS" and so on.
std::string file_system_name(const std::string& folder);

// "NFS", "Lustre" and so on; empty for a local one.
std::string_view network_file_system(const std::string& folder);

// "container" for a container's own writable layer, "memory" for tmpfs; else empty.
std::string_view ephemeral_storage(const std::string& folder);

}  // namespace jitprobe::cache
