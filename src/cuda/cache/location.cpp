#include "cuda/cache/location.h"

#include "cuda/arch/gpus.h"
#include "cuda/cache/folder.h"
#include "cuda/cache/obstacle.h"
#include "cuda/variables/names.h"
#include "os/file_system.h"
#include "os/files.h"
#include "support/error.h"
#include "support/paths.h"
#include "support/text.h"

namespace jitprobe::cache {
namespace {

// Windows keeps it under APPDATA, where Linux has HOME.
std::string folder_on_windows(std::optional<std::string_view> named, std::string_view app_data) {
  if (!is_absolute_path(named.value_or(app_data))) return "";
  return os::absolute_path(named ? std::string(*named) : format("{}{}", app_data, below_app_data));
}

}  // namespace

Location find_location(Variables variables, const std::string& chosen,
                       std::optional<cuda::Arch> gpu) {
  DriverSettings settings = read_driver_settings(variables);
  if (gpu ? cuda::is_tegra(*gpu) : os::is_regular_file("/etc/nv_tegra_release"))
    settings.take_tegras_defaults();
  Location place{.is_disabled = chosen.empty() && !settings.disable_cache.empty(),
                 .limit = settings.cache_limit};
  const auto named = find_value(variables, variable::cache_path);
  const std::string_view base = on_windows ? variable::app_data : variable::home;
  if (on_windows) {
    place.folder = folder_on_windows(named, find_value(variables, base).value_or(""));
  } else {
    append_folder(place.folder, named, find_value(variables, base).value_or(""));
  }
  if (!chosen.empty()) place.folder = os::absolute_path(chosen);
  if (place.folder.empty()) {
    place.problem = format("The driver needs an absolute path, and {} gives none.",
                           named ? variable::cache_path : base);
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
