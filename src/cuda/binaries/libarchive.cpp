#include "cuda/binaries/libarchive.h"

#include "os/shared_library.h"
#include "support/error.h"
#include "support/text.h"

namespace jitprobe::binaries {
namespace {

locale_t utf8_locale() {
  static auto* const locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  return locale;
}

void enable_formats(archive* reader) {
  // Not support_filter_all, which would run other programs for the rarer filters.
  for (const char* part :
       {"filter_gzip", "filter_bzip2", "filter_xz", "filter_lzip", "filter_zstd", "filter_lz4",
        "filter_compress", "filter_rpm", "format_zip_seekable", "format_tar", "format_cpio",
        "format_ar", "format_7zip", "format_rar", "format_rar5", "format_cab", "format_xar",
        "format_iso9660", "format_raw"}) {
    const std::string name = format("archive_read_support_{}", part);
    reinterpret_cast<int (*)(archive*)>(libarchive_function(name.c_str()))(reader);
  }
}

}  // namespace

void* libarchive_function(const char* name) {
  static const os::SharedLibrary library("libarchive.so.13");
  void* function = library.find(name);
  if (function == nullptr)
    throw Error("reading an archive needs libarchive.so.13; install it, or unpack the file");
  return function;
}

ArchiveReader::ArchiveReader(const std::string& path)
    : outer_locale_(uselocale(utf8_locale()), uselocale),
      reader_(LIBARCHIVE(read_new)(), LIBARCHIVE(read_free)) {
  enable_formats(reader_.get());
  if (LIBARCHIVE(read_open_filename)(reader_.get(), path.c_str(), 1 << 16) != ARCHIVE_OK) fail();
}

archive_entry* ArchiveReader::next_entry() {
  archive_entry* entry = nullptr;
  const int status = LIBARCHIVE(read_next_header)(reader_.get(), &entry);
  if (status == ARCHIVE_EOF) return nullptr;
  // A warning is about the encoding of a name.
  if (status < ARCHIVE_WARN) fail();
  // The raw format takes whatever no other does. That is right only behind a decompressor.
  if (LIBARCHIVE(format)(reader_.get()) == ARCHIVE_FORMAT_RAW &&
      LIBARCHIVE(filter_count)(reader_.get()) == 1)
    fail("the archive has no directory; it is cut or corrupt");
  return entry;
}

std::string ArchiveReader::read_chunk() {
  std::string chunk(size_t{1} << 18U, '\0');
  const la_ssize_t count = LIBARCHIVE(read_data)(reader_.get(), chunk.data(), chunk.size());
  if (count < 0) fail();
  chunk.resize(static_cast<size_t>(count));
  return chunk;
}

void ArchiveReader::fail(std::string_view problem) const {
  const char* reported = LIBARCHIVE(error_string)(reader_.get());
  if (problem.empty()) problem = reported == nullptr ? "the archive is cut or corrupt" : reported;
  throw Error(format("at offset {:#x}: {}", LIBARCHIVE(filter_bytes)(reader_.get(), 0), problem));
}

std::string name_of(archive_entry* entry) {
  const char* given = LIBARCHIVE(entry_pathname)(entry);
  return given == nullptr ? "(a name that is not UTF-8)" : given;
}

}  // namespace jitprobe::binaries
