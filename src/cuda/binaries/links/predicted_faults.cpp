#include "cuda/binaries/links/predicted_faults.h"

#include "cuda/binaries/library_search.h"
#include "cuda/binaries/links/nearby_folders.h"
#include "cuda/image/vendor.h"
#include "os/file_status.h"
#include "os/files.h"
#include "support/python_package.h"
#include "support/text.h"

namespace jitprobe::binaries {
namespace {

// A Python package loads those of its wheels before an extension needs them.
bool is_loaded_by_host(const LinkedFile& root, const LinkFault& fault) {
  return !root.is_executable() && !python_package_of(fault.fitting).empty();
}

}  // namespace

std::vector<LinkFault> predict_link_faults(const std::string& path) {
  std::vector<std::string> files{os::real_path(path)};
  const Dependencies needed = find_dependencies(path);
  files.insert(files.end(), needed.found.begin(), needed.found.end());
  LinkCheck first_check(files);
  const LinkedFile* root = first_check.open(files.front());
  if (root == nullptr) return {};
  std::vector<LinkFault> faults;
  for (const auto& [user, name] : needed.missing) {
    if (image::is_driver_library(name)) continue;
    LinkFault fault = first_check.explain_missing(name, os::real_path(user));
    if (!is_loaded_by_host(*root, fault)) {
      faults.push_back(std::move(fault));
      continue;
    }
    files.push_back(fault.fitting);
    std::ranges::move(find_dependencies(fault.fitting).found, std::back_inserter(files));
  }
  if (!faults.empty()) return faults;
  // Each is checked alone, so that one which needs the driver does not hide the others' faults.
  LinkCheck check(files);
  for (const std::string& user : std::span(files).first(needed.found.size() + 1)) {
    const auto fault = check.find_fault({user});
    // A library may leave any symbol to its host, unless the symbol is plainly another file's.
    const bool is_certain =
        fault && (!fault->version.empty() || !fault->defect.empty() || !fault->fitting.empty() ||
                  !fault->twin.empty() || python_package_of(fault->file) == "torch" ||
                  (root->is_executable() && user == root->path()));
    if (is_certain) return {*fault};
  }
  return {};
}

std::vector<Shadowing> find_shadowing() {
  const std::vector<std::string> entries = library_path_folders();
  std::vector<std::string> folders = entries;
  // A wheel finds its own by RUNPATH, which comes after LD_LIBRARY_PATH.
  std::ranges::move(folders_of_wheels(), std::back_inserter(folders));
  std::ranges::copy(system_library_folders(), std::back_inserter(folders));
  const auto size_of = [](const std::string& path) {
    return os::status_of(path.c_str()).value_or(os::FileStatus()).size;
  };
  std::vector<Shadowing> found;
  std::set<std::string> stems;
  for (size_t index = 0; index < entries.size(); ++index) {
    Shadowing shadowing{.entry = entries[index]};
    for (const std::string& path :
         os::expand_pattern(os::literal_pattern(entries[index]) + "/lib*.so.*")) {
      const std::string name(base_name(path));
      if (!image::is_vendor_library(name) || image::is_driver_library(name) || size_of(path) == 0)
        continue;
      for (const std::string& folder : std::span(folders).subspan(index + 1)) {
        const std::string other = format("{}/{}", folder, name);
        if (size_of(other) == 0 || size_of(other) == size_of(path) ||
            !stems.emplace(library_stem(name)).second)
          continue;
        shadowing.libraries.push_back(name);
        if (shadowing.hidden.empty()) shadowing.hidden = other;
      }
    }
    if (!shadowing.libraries.empty()) found.push_back(std::move(shadowing));
  }
  return found;
}

}  // namespace jitprobe::binaries
