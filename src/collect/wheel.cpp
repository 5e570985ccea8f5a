#include "collect/wheel.h"

#include <archive.h>
#include <archive_entry.h>
#include <dlfcn.h>

#include <memory>

#include "image/device_code.h"
#include "support/error.h"
#include "support/mapped_file.h"
#include "support/output_file.h"
#include "support/temporary_folder.h"
#include "support/text.h"

namespace jitprobe::collect {
namespace {

constexpr uint64_t max_member_size = uint64_t{8} << 30U;

// Loaded on demand: it brings a dozen libraries with it, which every other command can do without.
void* libarchive_function(const char* name) {
  static void* const library = dlopen("libarchive.so.13", RTLD_LAZY);
  void* function = library == nullptr ? nullptr : dlsym(library, name);
  if (function == nullptr)
    throw Error("reading a wheel needs libarchive.so.13; install it, or unzip the wheel");
  return function;
}

#define LIBARCHIVE(name) \
  reinterpret_cast<decltype(&archive_##name)>(libarchive_function("archive_" #name))

[[noreturn]] void fail(archive* zip, std::string_view problem = {}) {
  const char* reported = LIBARCHIVE(error_string)(zip);
  if (problem.empty()) problem = reported == nullptr ? "the zip file is cut or corrupt" : reported;
  throw Error(format("at offset {:#x}: {}", LIBARCHIVE(filter_bytes)(zip, 0), problem));
}

std::string read_chunk(archive* zip) {
  std::string chunk(size_t{1} << 18U, '\0');
  const la_ssize_t count = LIBARCHIVE(read_data)(zip, chunk.data(), chunk.size());
  if (count < 0) fail(zip);
  chunk.resize(static_cast<size_t>(count));
  return chunk;
}

void unpack_member(archive* zip, std::string chunk, uint64_t stated_size, const std::string& path) {
  OutputFile file(path);
  for (uint64_t size = 0; !chunk.empty(); chunk = read_chunk(zip)) {
    if ((size += chunk.size()) > stated_size) fail(zip, "a member is larger than it says");
    file.write(chunk);
    file.check();
  }
}

}  // namespace

void for_each_binary_in_wheel(const std::string& path,
                              const std::function<void(const std::string&, image::Bytes)>& visit) {
  const std::unique_ptr<archive, decltype(&archive_read_free)> zip(LIBARCHIVE(read_new)(),
                                                                   LIBARCHIVE(read_free));
  LIBARCHIVE(read_support_format_zip_seekable)(zip.get());
  if (LIBARCHIVE(read_open_filename)(zip.get(), path.c_str(), 1 << 16) != ARCHIVE_OK) {
    fail(zip.get(), "the zip file has no directory; it is cut or corrupt");
  }
  const TemporaryFolder scratch;
  const std::string unpacked = scratch.path() + "/member";
  archive_entry* entry = nullptr;
  for (int status = 0; (status = LIBARCHIVE(read_next_header)(zip.get(), &entry)) != ARCHIVE_EOF;) {
    // A warning is about the encoding of a name.
    if (status < ARCHIVE_WARN) fail(zip.get());
    const char* given = LIBARCHIVE(entry_pathname)(entry);
    const std::string name = given == nullptr ? "(a name that is not ASCII)" : given;
    std::string start = read_chunk(zip.get());
    const image::FileKind kind = image::kind_of(image::Bytes(start));
    if (kind == image::FileKind::unknown || kind == image::FileKind::zip) continue;
    const auto size = static_cast<uint64_t>(LIBARCHIVE(entry_size)(entry));
    if (size > max_member_size) {
      fail(zip.get(), format("{} claims to unpack to {}, past the limit of {}", name,
                             human_size(size), human_size(max_member_size)));
    }
    unpack_member(zip.get(), std::move(start), size, unpacked);
    visit(name, image::Bytes(MappedFile(unpacked).content()));
  }
}

}  // namespace jitprobe::collect
