#include "cache/folder.h"

#include <sys/stat.h>
#include <sys/statfs.h>

#include <algorithm>
#include <array>

#include "support/files.h"

namespace jitprobe::cache {
namespace {

// Of the nearest folder that exists.
struct statfs file_system_of(std::string path) {
  struct statfs status {};
  while (statfs(path.c_str(), &status) != 0 && path != folder_of(path)) path = folder_of(path);
  return status;
}

}  // namespace

std::vector<EntryFile> list_entries(const std::string& folder) {
  std::vector<EntryFile> entries;
  for (std::string& path : expand_pattern(literal_pattern(folder) + "/[0-9a-f]/[0-9a-f]/*")) {
    struct stat status {};
    if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) continue;
    entries.push_back(
        {std::move(path), static_cast<uint64_t>(status.st_size),
         std::chrono::seconds(status.st_mtim.tv_sec) + Nanos(status.st_mtim.tv_nsec)});
  }
  return entries;
}

std::string index_path(const std::string& folder) { return folder + "/index"; }

bool is_disk_full(const std::string& folder) {
  constexpr uint64_t small_entry = uint64_t{64} * 1024;
  const struct statfs status = file_system_of(folder);
  return status.f_blocks != 0 &&
         status.f_bavail * static_cast<uint64_t>(status.f_bsize) < small_entry;
}

bool is_on_network(const std::string& folder) {
  // NFS, SMB, SMB2, CIFS, Lustre, GPFS, Ceph, BeeGFS and AFS.
  constexpr std::array<uint32_t, 9> types{0x6969,     0x517B,     0xFE534D42,
                                          0xFF534D42, 0x0BD00BD0, 0x47504653,
                                          0x00C36400, 0x19830326, 0x5346414F};
  return std::ranges::count(types, static_cast<uint32_t>(file_system_of(folder).f_type)) != 0;
}

}  // namespace jitprobe::cache
