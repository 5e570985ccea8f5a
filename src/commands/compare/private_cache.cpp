#include "commands/compare/private_cache.h"

#include <unistd.h>

#include <filesystem>
#include <map>

#include "cuda/cache/folder.h"
#include "support/error.h"

namespace jitprobe::cache {

void refresh_copy(const std::string& original, const std::string& copy) {
  namespace fs = std::filesystem;
  std::map<std::string, uint64_t> wanted;
  if (!original.empty()) {
    for (const EntryFile& entry : list_entries(original))
      wanted[entry.path.substr(entry.path.rfind('/') - 4)] = entry.size;
    wanted["/index"] = 0;
  }
  try {
    fs::create_directories(copy);
    fs::remove(index_path(copy));
    // An entry's name is a hash of what it was compiled from, so name and size tell enough.
    for (const EntryFile& entry : list_entries(copy)) {
      const auto same = wanted.find(entry.path.substr(copy.size()));
      if (same != wanted.end() && same->second == entry.size) {
        wanted.erase(same);
      } else {
        fs::remove(entry.path);
      }
    }
    for (const auto& [name, size] : wanted) {
      // The driver could not read it either.
      if (access((original + name).c_str(), R_OK) != 0) continue;
      fs::create_directories(fs::path(copy + name).parent_path());
      fs::copy_file(original + name, copy + name);
      fs::permissions(copy + name, fs::perms::owner_write, fs::perm_options::add);
    }
  } catch (const fs::filesystem_error& error) {
    throw Error("cannot make a private cache in " + copy + ": " + error.code().message() +
                ". TMPDIR chooses the place");
  }
}

}  // namespace jitprobe::cache
