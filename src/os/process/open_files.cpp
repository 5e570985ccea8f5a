#include "os/process/open_files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <set>

#include "os/descriptor.h"
#include "os/files.h"
#include "os/process/memory.h"
#include "support/text.h"
#include "support/views.h"

namespace jitprobe::os {
namespace {

constexpr uint64_t large_file = uint64_t{1} << 20U;

bool is_stored_file(std::string_view path) {
  return path.starts_with('/') && !path.starts_with("/proc/") && !path.starts_with("/memfd:") &&
         (!path.starts_with("/dev/") || path.starts_with("/dev/shm/"));
}

}  // namespace

OpenFiles open_files_of(int pid) {
  OpenFiles files;
  for (const std::string& link : expand_pattern(format("/proc/{}/fd/*", pid))) {
    const std::string path = link_target(link);
    if (!is_stored_file(path)) continue;
    // "pos: 4096", and then "flags: 0100002" in octal.
    const auto lines =
        split(read_small_file(format("/proc/{}/fdinfo/{}", pid, base_name(link))), '\n');
    if (lines.size() < 2 || ((lines[1].back() - '0') & O_ACCMODE) == O_WRONLY) continue;
    const auto position = parse_number<uint64_t>(trimmed(after(lines[0], lines[0].find(':') + 1)));
    files.positions[path] += position.value_or(0);
    files.links[path] = link;
  }
  return files;
}

std::string only_large_file(const OpenFiles& files) {
  std::vector<std::string> paths;
  for (const auto& [path, link] : files.links) {
    struct statx status {};
    // With this flag, a network mount gives the size that it remembers.
    if (statx(AT_FDCWD, link.c_str(), AT_STATX_DONT_SYNC, STATX_SIZE, &status) == 0 &&
        status.stx_size >= large_file)
      paths.push_back(path);
  }
  return paths.size() == 1 ? paths.front() : "";
}

ReadProgress resident_parts_of_mapped_files(int pid) {
  std::vector<Mapping> mappings = file_mappings_of(pid);
  std::set<std::string> code;
  for (const Mapping& mapping : mappings) {
    if (mapping.is_executable) code.insert(mapping.path);
  }
  std::erase_if(mappings, [&code](const Mapping& mapping) {
    return mapping.end - mapping.begin < large_file || !is_stored_file(mapping.path) ||
           code.contains(mapping.path);
  });
  // smaps has exact figures, but takes tens of milliseconds for a large process.
  const uint64_t probes = std::clamp<uint64_t>(1024 / std::max<size_t>(mappings.size(), 1), 8, 256);
  const Descriptor pages = open_for_reading(format("/proc/{}/pagemap", pid));
  ReadProgress resident;
  for (const Mapping& mapping : mappings) {
    const uint64_t stride = (mapping.end - mapping.begin) / probes;
    uint64_t& bytes = resident[mapping.path];
    for (uint64_t probe = 0; probe < probes; ++probe) {
      const uint64_t page =
          (mapping.begin + stride * probe + stride / 2) / static_cast<uint64_t>(getpagesize());
      uint64_t entry = 0;  // Its top bit says that the page is present.
      if (pread(pages.get(), &entry, sizeof entry, static_cast<off_t>(page * sizeof entry)) > 0)
        bytes += (entry >> 63U) * stride;
    }
  }
  return resident;
}

}  // namespace jitprobe::os
