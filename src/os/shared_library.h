// Libraries that are loaded on demand. None is ever unloaded.
#pragma once

#include <string>

namespace jitprobe::os {

class SharedLibrary {
 public:
  explicit SharedLibrary(const std::string& name);

  bool is_loaded() const { return handle_ != nullptr; }

  // Why it could not be loaded, in the dynamic loader's words.
  const std::string& error() const { return error_; }

  // Null if the library or the symbol is missing.
  void* find(const char* symbol) const;

  // The file that defines the symbol; empty if none does.
  std::string file_of(const char* symbol) const;

 private:
  void* handle_;
  std::string error_;
};

}  // namespace jitprobe::os
