#include "collect/binaries.h"

#include <filesystem>
#include <set>

#include "collect/wheel.h"
#include "image/dependencies.h"
#include "support/error.h"
#include "support/files.h"
#include "support/mapped_file.h"

namespace jitprobe::collect {
namespace {

namespace fs = std::filesystem;
using image::FileKind;

class Walker {
 public:
  explicit Walker(const std::function<void(const Binary&)>& visit) : visit_(visit) {}

  void take_named(const std::string& path, bool with_libraries) {
    guarded(path, [&] {
      if (std::error_code ignored; fs::is_directory(path, ignored)) return take_folder(path);
      if (!take_file(path, true) || !with_libraries) return;
      const image::Dependencies needed = image::find_dependencies(path);
      for (const std::string& library : needed.found)
        guarded(library, [&] { take_file(library, false); });
      for (const auto& [user, name] : needed.missing)
        walk_.missing_libraries.push_back({user, name});
    });
  }

  Walk finish() && { return std::move(walk_); }

 private:
  void guarded(const std::string& path, const std::function<void()>& action) {
    try {
      action();
    } catch (const Error& error) {
      walk_.errors.push_back({path, error.what()});
    } catch (const fs::filesystem_error& error) {
      walk_.errors.push_back({path, error.code().message()});
    }
  }

  bool is_new(const std::string& path) { return seen_.insert(real_path(path)).second; }

  void take_folder(const std::string& path) {
    if (!is_new(path)) return;
    // Links come last, so that a file is reported under its own name.
    std::set<std::pair<bool, std::string>> children;
    for (const fs::directory_entry& child : fs::directory_iterator(path))
      children.emplace(child.is_symlink(), child.path());
    for (const auto& child : children) {
      guarded(child.second, [&] {
        const fs::file_status status = fs::status(child.second);
        if (fs::is_directory(status)) take_folder(child.second);
        if (fs::is_regular_file(status)) take_file(child.second, false);
      });
    }
  }

  // Returns whether it is a program or library.
  bool take_file(const std::string& path, bool was_named) {
    const MappedFile file(path);
    const image::Bytes bytes(file.content());
    const FileKind kind = image::kind_of(bytes);
    const bool claims_device_code = path.ends_with(".ptx") || path.ends_with(".cubin") ||
                                    path.ends_with(".fatbin") || path.ends_with(".whl");
    if (kind == FileKind::unknown && (was_named || (claims_device_code && bytes.size() != 0))) {
      bytes.fail(0, bytes.size() == 0
                        ? "the file is empty"
                        : "not a 64-bit executable, library, object, archive, fatbin, cubin, "
                          "wheel, or PTX that opens with .version and .target");
    }
    if (kind == FileKind::unknown || (kind == FileKind::zip && !was_named && !claims_device_code))
      return false;
    if (is_new(path)) kind == FileKind::zip ? take_wheel(path) : take_bytes(path, bytes);
    return kind == FileKind::elf || kind == FileKind::pe;
  }

  void take_wheel(const std::string& path) {
    for_each_binary_in_wheel(path, [&](const std::string& member, image::Bytes bytes) {
      const std::string name = path + "!" + member;
      guarded(name, [&] { take_bytes(name, bytes); });
    });
  }

  void take_bytes(const std::string& path, image::Bytes bytes) {
    Binary binary{path, "", image::find_modules(bytes)};
    ++walk_.files_read;
    if (binary.modules.empty()) return;
    if (image::kind_of(bytes) == FileKind::elf)
      binary.soname = image::read_dynamic_section(bytes).soname;
    visit_(binary);
  }

  const std::function<void(const Binary&)>& visit_;
  std::set<std::string> seen_;
  Walk walk_;
};

}  // namespace

Walk walk_binaries(const std::vector<std::string>& paths, bool with_libraries,
                   const std::function<void(const Binary&)>& visit) {
  Walker walker(visit);
  for (const std::string& path : paths) walker.take_named(path, with_libraries);
  return std::move(walker).finish();
}

}  // namespace jitprobe::collect
