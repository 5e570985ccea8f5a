#include "cache/folder.h"

#include <sys/stat.h>
#include <sys/statvfs.h>

#include "support/files.h"

namespace jitprobe::cache {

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
  struct statvfs status {};
  for (std::string path = folder; statvfs(path.c_str(), &status) != 0; path = folder_of(path)) {
    if (path == folder_of(path)) return false;
  }
  return status.f_blocks != 0 && status.f_bavail * status.f_frsize < small_entry;
}

}  // namespace jitprobe::cache
