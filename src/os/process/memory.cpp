#include "os/process/memory.h"

#include <sys/uio.h>

#include <cerrno>

#include "os/files.h"
#include "support/text.h"
#include "support/views.h"

namespace jitprobe::os {

std::vector<Mapping> file_mappings_of(int pid) {
  const std::string table = read_small_file(format("/proc/{}/maps", pid));
  std::vector<Mapping> mappings;
  for (std::string_view rest = table; !rest.empty();) {
    std::string_view line = next_field(rest, '\n');
    const std::string_view path = after(line, line.find('/'));
    if (path.empty()) continue;
    Mapping& mapping = mappings.emplace_back();
    mapping.begin = parse_hex(next_field(line, '-'));
    mapping.end = parse_hex(next_field(line, ' '));
    mapping.is_executable = contains(next_field(line, ' '), "x");
    mapping.file_offset = parse_hex(next_field(line, ' '));
    mapping.path = path;
  }
  return mappings;
}

size_t read_memory(int pid, uint64_t address, void* into, size_t size) {
  const iovec local{into, size};
  const iovec remote{reinterpret_cast<void*>(address), size};
  return static_cast<size_t>(std::max<ssize_t>(process_vm_readv(pid, &local, 1, &remote, 1, 0), 0));
}

std::string read_memory(int pid, uint64_t address, size_t size) {
  std::string bytes(size, '\0');
  bytes.resize(read_memory(pid, address, bytes.data(), size));
  return bytes;
}

int memory_access_error(int pid) {
  // The kernel checks the permission before the address.
  const bool is_allowed = read_value<char>(pid, 0) || errno == EFAULT || errno == ESRCH;
  return is_allowed ? 0 : errno;
}

}  // namespace jitprobe::os
