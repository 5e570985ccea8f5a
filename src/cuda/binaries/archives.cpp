#include "cuda/binaries/archives.h"

#include <algorithm>
#include <array>

#include "cuda/binaries/libarchive.h"
#include "os/file_status.h"
#include "os/output_file.h"
#include "os/temporary_folder.h"
#include "support/text.h"
#include "support/views.h"

namespace jitprobe::binaries {
namespace {

constexpr uint64_t max_member_size = uint64_t{8} << 30U;

void unpack_member(ArchiveReader& reader, std::string chunk, uint64_t limit,
                   const std::string& path) {
  os::OutputFile file(path);
  for (uint64_t size = 0; !chunk.empty(); chunk = reader.read_chunk()) {
    if ((size += chunk.size()) > limit)
      reader.fail(format("a member unpacks to more than {}", human_size(limit)));
    file.write(chunk);
    file.check();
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
  ArchiveReader reader(path);
  const os::TemporaryFolder scratch;
  const std::string unpacked = scratch.path() + "/member";
  while (archive_entry* entry = reader.next_entry()) {
    const std::string name = name_of(entry);
    const bool has_size = LIBARCHIVE(entry_size_is_set)(entry) != 0;
    const auto size = static_cast<uint64_t>(LIBARCHIVE(entry_size)(entry));
    if (size > room) reader.fail("it unpacks to more than the limit for one archive");
    room -= size;
    std::string start = reader.read_chunk();
    if (!is_wanted(name, start)) continue;
    if (size > max_member_size) {
      reader.fail(format("{} claims to unpack to {}, past the limit of {}", name, human_size(size),
                         human_size(max_member_size)));
    }
    unpack_member(reader, std::move(start), has_size ? size : std::min(room, max_member_size),
                  unpacked);
    if (!has_size) room -= os::status_of(unpacked.c_str()).value_or(os::FileStatus()).size;
    visit(name, unpacked);
  }
}

}  // namespace jitprobe::binaries
