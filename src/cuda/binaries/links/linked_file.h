// What an executable or library needs from others and gives to them. It is read, and never loaded.
#pragma once

#include <set>
#include <unordered_map>

#include "cuda/binaries/dependencies.h"
#include "os/mapped_file.h"

namespace jitprobe::binaries {

struct Symbol {
  std::string_view name;
  std::string_view version;
  std::string_view library;  // Of a needed symbol with a version: where it is expected.
};

class LinkedFile {
 public:
  // Throws Error if it is no ELF file for a 64-bit processor.
  explicit LinkedFile(std::string path);

  const std::string& path() const { return path_; }
  const DynamicSection& dynamic() const { return dynamic_; }
  bool is_executable() const { return is_executable_; }
  bool has_device_code() const { return has_device_code_; }

  // Its soname, or without one its file's name.
  std::string_view name() const;

  // Whether the loader would take it for a library of that name, once it is loaded.
  bool answers_to(std::string_view name) const;

  // Without the weak ones, which may stay undefined.
  const std::vector<Symbol>& needs() const { return needs_; }

  // From name to version.
  const std::unordered_multimap<std::string_view, std::string_view>& definitions() const {
    return definitions_;
  }

  bool defines(const Symbol& symbol) const;

  // The loader only warns of a library that has no versions at all.
  bool lacks_version(std::string_view version) const {
    return !versions_.empty() && !versions_.contains(version);
  }

 private:
  std::string path_;
  os::MappedFile file_;
  DynamicSection dynamic_;
  bool is_executable_ = false;
  bool has_device_code_ = false;
  std::vector<Symbol> needs_;
  std::unordered_multimap<std::string_view, std::string_view> definitions_;
  std::set<std::string_view> versions_;
};

}  // namespace jitprobe::binaries
