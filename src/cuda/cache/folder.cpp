#include "cuda/cache/folder.h"

#include "os/file_status.h"
#include "os/files.h"
#include "support/host.h"

namespace jitprobe::cache {

std::vector<EntryFile> list_entries(const std::string& folder) {
  std::vector<EntryFile> entries;
  const char* names = on_windows ? "/?/?/*" : "/[0-9a-f]/[0-9a-f]/*";
  for (std::string& path : os::expand_pattern(os::literal_pattern(folder) + names)) {
    const auto status = os::status_of(path.c_str());
    if (status && status->is_regular)
      entries.push_back({std::move(path), status->size, status->modified});
  }
  return entries;
}

std::string index_path(const std::string& folder) { return folder + "/index"; }

}  // namespace jitprobe::cache
