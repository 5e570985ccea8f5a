// What is known of how other people's software fails, and of where a library comes from. Each is a
// row in a file of places/, whose keys places/README.md describes.
#pragma once

#include "cuda/frameworks/frameworks.h"

namespace jitprobe {

struct KnownFailure {
  std::string_view id;
  Words says;      // POSIX extended regular expressions, of which one must match the last error,
  int signal = 0;  // unless this has ended the process.
  std::string_view after;  // If there is one, this must match an earlier line too.
  bool needs_full_shared_memory = false;
  bool needs_oom_kill = false;
  std::string_view cause;
  std::string_view evidence;
  std::string_view fix;
  Words lines;
  std::string_view limit;  // "shared-memory" or "memlock", whose size the finding then gives.
};

struct KnownLibrary {
  Words names;              // In each, a * stands for any text.
  std::string_view wheel;   // As pip takes it,
  std::string_view folder;  // and where it puts the library.
  std::string_view fix;     // These two are for one that no wheel has.
  Words lines;
};

// The first that fits counts.
std::span<const KnownFailure> known_failures();

// Null if no row has that name.
const KnownLibrary* find_known_library(std::string_view name);

}  // namespace jitprobe
