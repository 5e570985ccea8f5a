#pragma once

#include <string>
#include <string_view>

namespace jitprobe::os {

// A regular file, mapped for reading. Throws Error, without the path, for anything else.
class MappedFile {
 public:
  explicit MappedFile(const std::string& path);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  std::string_view content() const { return {static_cast<const char*>(address_), size_}; }

 private:
  void* address_ = nullptr;
  size_t size_ = 0;
};

}  // namespace jitprobe::os
