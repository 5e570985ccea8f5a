// Where the driver keeps its cache, and whether it could write there, found without writing. Free
// of allocation, because the probe asks too: `Path` is std::string or the probe's Buffer.
#pragma once

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <optional>
#include <string_view>

namespace jitprobe::cache {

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
  const auto access_error = [&obstacle](int mode) {
    return faccessat(AT_FDCWD, obstacle.c_str(), mode, AT_EACCESS) == 0 ? 0 : errno;
  };
  const auto text = [&obstacle] { return std::string_view(obstacle.c_str()); };
  obstacle.append(folder);
  obstacle.append("/index");
  if (access_error(F_OK) == 0 && access_error(R_OK | W_OK) != 0) return errno;
  do {
    obstacle.resize(std::max<size_t>(text().rfind('/'), 1));
  } while (access_error(F_OK) != 0 && text().size() > 1);
  struct stat status {};
  if (stat(obstacle.c_str(), &status) == 0 && !S_ISDIR(status.st_mode)) return ENOTDIR;
  return access_error(W_OK | X_OK);
}

}  // namespace jitprobe::cache
