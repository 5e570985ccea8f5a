#include "cuda/driver/toolkit.h"

#include "cuda/binaries/library_search.h"
#include "cuda/variables/names.h"
#include "os/files.h"
#include "support/error.h"
#include "support/paths.h"
#include "support/text.h"

namespace jitprobe::driver {
namespace {

std::vector<std::string> folders_to_search(const os::Environment& environment) {
  if (const auto chosen = environment.get(variable::cupti_library)) return {*chosen};
  std::vector<std::string> folders =
      split(environment.get(variable::library_path).value_or(""), ':');
  std::erase(folders, "");
  for (const std::string& root : toolkit_roots(environment)) {
    for (const char* below : {"/extras/CUPTI/lib64", "/lib64", "/lib"})
      folders.push_back(root + below);
  }
  std::ranges::copy(binaries::system_library_folders(), std::back_inserter(folders));
  return folders;
}

}  // namespace

std::vector<std::string> toolkit_roots(const os::Environment& environment) {
  std::vector<std::string> roots;
  for (const std::string_view name : variable::toolkit_roots) {
    if (const auto root = environment.get(name); root && !root->empty()) roots.push_back(*root);
  }
  for (const std::string& nvcc : os::find_on_path("nvcc", environment))
    roots.push_back(folder_of(folder_of(os::real_path(nvcc))));
  roots.insert(roots.end(), {"/usr/local/cuda", "/opt/cuda"});
  return roots;
}

std::string find_cupti(const os::Environment& environment) {
  std::vector<std::string> searched;
  for (const std::string& folder : folders_to_search(environment)) {
    if (std::ranges::count(searched, folder) != 0) continue;
    if (os::is_regular_file(folder)) return os::real_path(folder);
    for (const std::string& path :
         os::expand_pattern(os::literal_pattern(folder) + "/libcupti.so*")) {
      if (os::is_regular_file(path)) return os::real_path(path);
    }
    searched.push_back(folder);
  }
  throw Error(format("no libcupti is in {}; set {} to its path", join(searched, ", "),
                     variable::cupti_library));
}

}  // namespace jitprobe::driver
