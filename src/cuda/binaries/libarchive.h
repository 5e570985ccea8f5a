// libarchive is loaded on demand: it brings a dozen libraries with it, which a command that meets
// no archive can do without.
#pragma once

#include <archive.h>
#include <archive_entry.h>

#include <clocale>
#include <memory>
#include <string>

namespace jitprobe::binaries {

// Throws Error if the library is missing.
void* libarchive_function(const char* name);

#define LIBARCHIVE(name) \
  reinterpret_cast<decltype(&archive_##name)>(libarchive_function("archive_" #name))

// Its functions throw Error. While it lives, libarchive takes and gives names as UTF-8.
class ArchiveReader {
 public:
  explicit ArchiveReader(const std::string& path);

  // Null at the end.
  archive_entry* next_entry();

  // The next part of that entry; empty at its end.
  std::string read_chunk();

  [[noreturn]] void fail(std::string_view problem = {}) const;

 private:
  std::unique_ptr<std::remove_pointer_t<locale_t>, locale_t (*)(locale_t)> outer_locale_;
  std::unique_ptr<archive, decltype(&archive_read_free)> reader_;
};

std::string name_of(archive_entry* entry);

}  // namespace jitprobe::binaries
