#include "cuda/cache/copy.h"

#include <map>

#include "cuda/cache/folder.h"
#include "os/file_status.h"
#include "support/error.h"
#include "support/host.h"

namespace jitprobe::cache {

void refresh_copy(const std::string& original, const std::string& copy) {
  std::map<std::string, uint64_t> wanted;
  if (!original.empty()) {
    for (const EntryFile& entry : list_entries(original))
      wanted[entry.path.substr(entry.path.rfind('/') - 4)] = entry.size;
    wanted["/index"] = 0;
  }
  try {
    os::make_folder(copy);
    os::remove_file(index_path(copy));
    // An entry's name is a hash of what it was compiled from, so name and size tell enough.
    for (const EntryFile& entry : list_entries(copy)) {
      const auto same = wanted.find(entry.path.substr(copy.size()));
      if (same != wanted.end() && same->second == entry.size) {
        wanted.erase(same);
      } else {
        os::remove_file(entry.path);
      }
    }
    for (const auto& [name, size] : wanted) {
      // The driver could not read it either.
      if (os::access_error((original + name).c_str(), os::Access::read) == 0)
        os::copy_file(original + name, copy + name);
    }
  } catch (const Error& error) {
    throw Error("cannot make a private cache in " + copy + ": " + error.what() +
                (on_windows ? ". TMP" : ". TMPDIR") + " chooses the place");
  }
}

}  // namespace jitprobe::cache
