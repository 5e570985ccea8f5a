#pragma once

#include "timeline/timeline.h"

namespace jitprobe::analysis {

inline constexpr Text driver_as_keeper = "the driver";

struct CacheToKeep {
  std::string path;
  std::string keeper;  // A framework, or the driver. Empty if it is unknown.
  uint64_t bytes = 0;  // 0 if the trace does not say.
  uint64_t new_files = 0;
  bool is_ephemeral = false;
  std::string variable;    // That moves it, if one is known,
  std::string short_name;  // and a name for a new folder.
};

// The folders that hold what this start compiled or found compiled. None lies in another.
std::vector<CacheToKeep> find_caches_to_keep(const Timeline& timeline);

}  // namespace jitprobe::analysis
