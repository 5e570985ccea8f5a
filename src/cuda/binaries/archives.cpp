#include "cuda/binaries/archives.h"

#include <archive.h>
#include <archive_entry.h>

#include <algorithm>
#include <array>
#include <memory>

#include "os/file_status.h"
#include "os/output_file.h"
#include "os/shared_library.h"
#include "os/temporary_folder.h"
#include "support/error.h"
#include "support/text.h"
#include "support/views.h"

namespace jitprobe::binaries {
namespace {

constexpr uint64_t max_member_size = uint64_t{8} << 30U;

// Loaded on demand: it brings a dozen libraries with it, which every other command can do without.
void* libarchive_function(const char* name) {
  static const os::SharedLibrary library("libarchive.so.13");
  void* function = library.find(name);
  if (function == nullptr)
    throw Error("reading an archive needs libarchive.so.13; install it, or unpack the file");
  return function;
}

#define LIBARCHIVE(name) \
  reinterpret_cast<decltype(&archive_##name)>(libarchive_function("archive_" #name))

[[noreturn]] void fail(archive* reader, std::string_view problem = {}) {
  const char* reported = LIBARCHIVE(error_string)(reader);
  if (problem.empty()) problem = reported == nullptr ? "the archive is cut or corrupt" : reported;
  throw Error(format("at offset {:#x}: {}", LIBARCHIVE(filter_bytes)(reader, 0), problem));
}

std::string read_chunk(archive* reader) {
  std::string chunk(size_t{1} << 18U, '\0');
  const la_ssize_t count = LIBARCHIVE(read_data)(reader, chunk.data(), chunk.size());
  if (count < 0) fail(reader);
  chunk.resize(static_cast<size_t>(count));
  return chunk;
}

void unpack_member(archive* reader, std::string chunk, uint64_t limit, const std::string& path) {
  os::OutputFile file(path);
  for (uint64_t size = 0; !chunk.empty(); chunk = read_chunk(reader)) {
    if ((size += chunk.size()) > limit)
      fail(reader, format("a member unpacks to more than {}", human_size(limit)));
    file.write(chunk);
    file.check();
  }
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

bool is_packed(std::string_view name, std::string_view start) {
  constexpr auto signatures = std::to_array<std::string_view>(
      {"PK\3\4", "\x1F\x8B", "\x1F\x9D", "BZh", "\3757zXZ", "LZIP", "\x28\xB5\x2F\xFD",
       "\x04\x22\x4D\x18", "\xED\xAB\xEE\xDB", "07070", "7z\xBC\xAF", "Rar!", "MSCF", "xar!",
       "!<arch>\ndebian-binary"});
  constexpr size_t tar_signature_at = 257;
  return std::ranges::any_of(signatures,
                             [start](std::string_view each) { return start.starts_with(each); }) ||
         after(start, tar_signature_at).starts_with("ustar") || name.ends_with(".iso");
}

void for_each_member(
    const std::string& path, uint64_t& room,
    const std::function<bool(std::string_view name, std::string_view start)>& is_wanted,
    const std::function<void(const std::string& name, const std::string& unpacked)>& visit) {
  const std::unique_ptr<archive, decltype(&archive_read_free)> owner(LIBARCHIVE(read_new)(),
                                                                     LIBARCHIVE(read_free));
  archive* reader = owner.get();
  enable_formats(reader);
  if (LIBARCHIVE(read_open_filename)(reader, path.c_str(), 1 << 16) != ARCHIVE_OK) fail(reader);
  const os::TemporaryFolder scratch;
  const std::string unpacked = scratch.path() + "/member";
  archive_entry* entry = nullptr;
  for (int status = 0; (status = LIBARCHIVE(read_next_header)(reader, &entry)) != ARCHIVE_EOF;) {
    // A warning is about the encoding of a name.
    if (status < ARCHIVE_WARN) fail(reader);
    // The raw format takes whatever no other does. That is right only behind a decompressor.
    if (LIBARCHIVE(format)(reader) == ARCHIVE_FORMAT_RAW && LIBARCHIVE(filter_count)(reader) == 1)
      fail(reader, "the archive has no directory; it is cut or corrupt");
    const char* given = LIBARCHIVE(entry_pathname)(entry);
    const std::string name = given == nullptr ? "(a name that is not ASCII)" : given;
    const bool has_size = LIBARCHIVE(entry_size_is_set)(entry) != 0;
    const auto size = static_cast<uint64_t>(LIBARCHIVE(entry_size)(entry));
    if (size > room) fail(reader, "it unpacks to more than the limit for one archive");
    room -= size;
    std::string start = read_chunk(reader);
    if (!is_wanted(name, start)) continue;
    if (size > max_member_size) {
      fail(reader, format("{} claims to unpack to {}, past the limit of {}", name, human_size(size),
                          human_size(max_member_size)));
    }
    unpack_member(reader, std::move(start), has_size ? size : std::min(room, max_member_size),
                  unpacked);
    if (!has_size) room -= os::status_of(unpacked.c_str()).value_or(os::FileStatus()).size;
    visit(name, unpacked);
  }
}

}  // namespace jitprobe::binaries
