#include "cuda/driver/toolkit.h"
#include "cuda/variables/names.h"
#include "os/files.h"
#include "os/process/proc.h"
#include "support/error.h"
#include "support/paths.h"
#include "support/text.h"

namespace jitprobe::driver {
namespace {

// The toolkits, and then the Python environment that jitprobe is installed in.
std::vector<std::string> roots_of_cupti(const os::Environment& environment) {
  std::vector<std::string> roots;
  for (const std::string_view name : variable::toolkit_roots) {
    if (const auto root = environment.get(name); root && is_absolute_path(*root))
      roots.push_back(os::absolute_path(*root));
  }
  roots.push_back(folder_of(folder_of(os::own_executable())));
  return roots;
}

// The names hold the year of their release, so the last is the newest.
std::string newest_cupti_in(const std::string& folder) {
  const std::vector<std::string> found = os::expand_pattern(folder + "/cupti64_*.dll");
  return found.empty() ? "" : found.back();
}

}  // namespace

std::string find_cupti(const os::Environment& environment) {
  if (const auto chosen = environment.get(variable::cupti_library); chosen && !chosen->empty()) {
    const std::string place = os::absolute_path(*chosen);
    std::string path = os::is_regular_file(place) ? place : newest_cupti_in(place);
    if (path.empty())
      throw Error(format("{} names no cupti64 DLL: {}", variable::cupti_library, place));
    return path;
  }
  const std::vector<std::string> roots = roots_of_cupti(environment);
  for (const std::string& root : roots) {
    for (const char* below :
         {"/extras/CUPTI/lib64", "/bin/x64", "/bin", "/Library/bin",
          "/Lib/site-packages/nvidia/*/bin/x86_64", "/Lib/site-packages/nvidia/*/bin"}) {
      if (std::string path = newest_cupti_in(root + below); !path.empty()) return path;
    }
  }
  throw Error(format("no cupti64 DLL is in {}; set {} to its path", listed(roots),
                     variable::cupti_library));
}

}  // namespace jitprobe::driver
