// What the names in a path say about the cache that it may lie in. Nothing here looks at the disk.
#pragma once

#include <set>
#include <string>
#include <string_view>

namespace jitprobe::collect {

// Whether a name holds a digest, as the entries of a cache do.
bool has_hash(std::string_view name);

// Whether a file or folder of this name shows that the folder above holds more than a cache:
// credentials, a project, a build, or a program's results.
bool is_foreign_to_caches(std::string_view name);

class CacheRoots {
 public:
  // `shared` are the folders of this run that hold anything, such as its home and working folder.
  explicit CacheRoots(std::set<std::string> shared) : shared_(std::move(shared)) {}

  // The folder to keep for a product in this one. Empty if there is none that may be named.
  std::string root_of(const std::string& folder) const;

  // Whether its own name, or one just above it, is that of a cache.
  bool is_named_like_cache(const std::string& root) const;

 private:
  bool is_shared(const std::string& folder) const;

  std::set<std::string> shared_;
};

}  // namespace jitprobe::collect
