#include "cuda/cache/location.h"

#include "cuda/cache/folder.h"
#include "cuda/cache/obstacle.h"
#include "cuda/variables/names.h"
#include "os/file_system.h"
#include "support/error.h"
#include "support/text.h"

namespace jitprobe::cache {

Location find_location(Variables variables, const std::string& chosen) {
  const DriverSettings settings = read_driver_settings(variables);
  Location place{.is_disabled = chosen.empty() && !settings.disable_cache.empty(),
                 .limit = settings.cache_limit};
  const auto named = find_value(variables, variable::cache_path);
  append_folder(place.folder, named, find_value(variables, variable::home).value_or(""));
  if (!chosen.empty()) place.folder = os::absolute_path(chosen);
  if (place.folder.empty()) {
    place.problem = format("The driver needs an absolute path, and {} gives none.",
                           named ? variable::cache_path : variable::home);
    return place;
  }
  std::string obstacle;
  if (const int error = find_obstacle(place.folder, obstacle)) {
    place.problem = format("{}: {}.", obstacle, describe_errno(error));
  } else if (os::is_disk_full(place.folder)) {
    place.problem = format("The disk that holds {} is full.", place.folder);
  }
  place.file_system = os::file_system_name(place.folder);
  place.is_on_network = !os::network_file_system(place.folder).empty();
  place.ephemeral_storage = os::ephemeral_storage(place.folder);
  for (const EntryFile& entry : list_entries(place.folder)) {
    ++place.entries;
    place.bytes += entry.size;
  }
  return place;
}

}  // namespace jitprobe::cache
