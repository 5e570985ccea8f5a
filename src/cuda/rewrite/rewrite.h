// cuda/rewrite/ writes a copy of a file in which some containers are replaced by others of any
// size. Nothing else may change for the program: no address of code or data moves. Nothing here
// but the wheels touches the disk, so the fuzzer reaches all of it.
#pragma once

#include <set>

#include "cuda/image/device_code.h"
#include "cuda/rewrite/pieces.h"

namespace jitprobe::rewrite {

// A container is known by its first byte in memory, which also serves in an archive's members.
using ContainerKey = const char*;

inline ContainerKey key_of(const image::Module& module) {
  return module.container.bytes.text().data();
}

class Replacements {
 public:
  void set(const image::Module& module, Pieces container) {
    containers_[key_of(module)] = std::move(container);
  }

  bool empty() const { return containers_.empty(); }
  bool has(const image::Module& module) const { return containers_.contains(key_of(module)); }

  // The new container, or else the old one.
  Pieces content_of(const image::Module& module) const;
  image::Entries entries_of(const image::Module& module) const;

  // Puts the new container, if there is one, where the old one is. If it does not fit there, it is
  // given up, and the old one stays.
  void overwrite(const image::Module& module, Splices& file);

 private:
  std::map<ContainerKey, Pieces> containers_;
};

// Afterwards, `replacements` holds only those that were made. Throws Error.
Pieces rewrite_file(Bytes file, Replacements& replacements);

// Throws Error unless `rewritten` holds the containers of `before`, with these replacements.
void check_rewritten(Bytes rewritten, const image::Modules& before,
                     const Replacements& replacements);

// Each kind of file, for rewrite_file.
Pieces rewrite_linked_file(Bytes file, Replacements& replacements);
Pieces rewrite_object_file(Bytes file, Replacements& replacements);
Pieces rewrite_static_library(Bytes file, Replacements& replacements);

}  // namespace jitprobe::rewrite
