// Where the driver keeps its cache, and whether it could write there, found without writing. Free
// of allocation, because the probe asks too: `Path` is std::string or the probe's Buffer.
#pragma once

#include <algorithm>
#include <cerrno>
#include <optional>
#include <string_view>

#include "os/file_status.h"

namespace jitprobe::cache {

// Where Windows has it by default.
inline constexpr const char* below_app_data = "/NVIDIA/ComputeCache";

// `chosen` is CUDA_CACHE_PATH. Given an empty or relative path, the driver caches nothing; it does
// not fall back to `home`, and nothing is appended.
template <class Path>
void append_folder(Path& out, std::optional<std::string_view> chosen, std::string_view home) {
  if (!chosen.value_or(home).starts_with('/')) return;
  out.append(chosen.value_or(home));
  if (!chosen) out.append("/.nv/ComputeCache");
}

// Returns 0, or an errno and in `obstacle` the path that gave it. `folder` is absolute.
template <class Path>
int find_obstacle(std::string_view folder, Path& obstacle) {
  using os::Access;
  const auto error_for = [&obstacle](Access access) {
    return os::access_error(obstacle.c_str(), access);
  };
  const auto text = [&obstacle] { return std::string_view(obstacle.c_str()); };
  obstacle.append(folder);
  obstacle.append("/index");
  if (const int error = error_for(Access::exist) == 0 ? error_for(Access::read_and_write) : 0)
    return error;
  do {
    obstacle.resize(std::max<size_t>(text().rfind('/'), 1));
  } while (error_for(Access::exist) != 0 && text().size() > 1 &&
           text().find('/') != std::string_view::npos);
  const auto status = os::status_of(obstacle.c_str());
  return status && !status->is_folder ? ENOTDIR : error_for(Access::add_to_folder);
}

}  // namespace jitprobe::cache
