#include "cuda/binaries/links/nearby_folders.h"

#include <set>

#include "cuda/binaries/library_search.h"
#include "cuda/variables/names.h"
#include "os/environment.h"
#include "os/files.h"
#include "support/paths.h"
#include "support/python_package.h"
#include "support/text.h"

namespace jitprobe::binaries {
namespace {

class FolderList {
 public:
  void add(const std::string& folder) {
    // The toolkit's stubs are only there to link against, and its compat driver suits few GPUs.
    std::string real = os::real_path(folder);
    if (!is_listed(base_name(real), "stubs compat") && os::is_folder(real) &&
        seen_.insert(real).second)
      folders_.push_back(std::move(real));
  }

  void add_below(const std::string& root, std::string_view patterns) {
    if (root.empty() || !seen_.insert(format("{} {}", root, patterns)).second) return;
    for (const std::string& pattern : split(patterns, ' ')) {
      for (const std::string& folder : below(root, pattern)) add(folder);
    }
  }

  void add_wheels(const std::string& site_packages) {
    add_below(site_packages, "nvidia/*/lib */lib *.libs *_libs");
  }

  void add_wheels_of(const std::string& prefix) {
    for (const std::string& each : below(prefix, "lib/python3*/*-packages")) add_wheels(each);
  }

  // The root of a toolkit, a conda environment or a virtual one.
  void add_prefix(const std::string& prefix) {
    if (prefix.empty()) return;
    add_wheels_of(prefix);
    add_below(prefix, "lib lib64 targets/*/lib extras/CUPTI/lib64 nvvm/lib64");
  }

  std::vector<std::string> take() && { return std::move(folders_); }

  static std::vector<std::string> below(const std::string& root, std::string_view pattern) {
    return os::expand_pattern(format("{}/{}", os::literal_pattern(root), pattern));
  }

 private:
  std::vector<std::string> folders_;
  std::set<std::string> seen_;
};

std::string prefix_of_python() {
  const std::vector<std::string> found = os::find_on_path("python3");
  return found.empty() ? "" : folder_of(folder_of(found.front()));
}

}  // namespace

std::vector<std::string> folders_of_wheels() {
  FolderList list;
  if (const std::string prefix = prefix_of_python(); !prefix.empty()) list.add_wheels_of(prefix);
  return std::move(list).take();
}

std::vector<std::string> find_nearby_folders(const std::vector<std::string>& files) {
  FolderList list;
  for (const std::string& file : files) {
    const std::string folder = folder_of(file);
    const std::string_view package = python_package_of(file);
    if (package.empty() || contains(base_name(file), ".so")) list.add(folder);
    if (!package.empty()) {
      const std::string site =
          file.substr(0, static_cast<size_t>(package.data() - file.data()) - 1);
      list.add_wheels(site);
      list.add_prefix(folder_of(folder_of(folder_of(site))));
    } else {
      list.add_below(folder, "lib lib64");
      if (is_listed(base_name(folder), "bin lib lib64")) list.add_prefix(folder_of(folder));
    }
  }
  for (const std::string& folder : library_path_folders()) list.add(folder);
  list.add_prefix(prefix_of_python());
  for (const std::string_view name : variable::toolkit_roots)
    list.add_prefix(os::environment_value(name));
  for (const std::string& folder : system_library_folders()) list.add(folder);
  for (const char* toolkits : {"/usr/local/cuda*", "/opt/cuda*"}) {
    for (const std::string& toolkit : os::expand_pattern(toolkits)) list.add_prefix(toolkit);
  }
  if (const std::string home = os::environment_value(variable::home); !home.empty()) {
    list.add_wheels_of(home + "/.local");
    // conda lists all of a user's environments there.
    for (const std::string& each :
         split(os::read_small_file(home + "/.conda/environments.txt"), '\n'))
      list.add_prefix(std::string(trimmed(each)));
  }
  return std::move(list).take();
}

}  // namespace jitprobe::binaries
