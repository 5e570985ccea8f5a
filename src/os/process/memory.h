// Another process's memory. Nothing here writes to it or stops the process.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace jitprobe::os {

struct Mapping {
  uint64_t begin = 0;
  uint64_t end = 0;
  uint64_t file_offset = 0;
  bool is_executable = false;
  std::string path;
};

// Those of files, in order of address.
std::vector<Mapping> file_mappings_of(int pid);

// Returns how many bytes were read. With none, errno says why.
size_t read_memory(int pid, uint64_t address, void* into, size_t size);

// Shorter than `size` where the mapping ends.
std::string read_memory(int pid, uint64_t address, size_t size);

template <class Value>
std::optional<Value> read_value(int pid, uint64_t address) {
  Value value{};
  if (read_memory(pid, address, &value, sizeof value) != sizeof value) return std::nullopt;
  return value;
}

// Returns 0, or the errno with which the kernel refuses to let this process read that one.
int memory_access_error(int pid);

}  // namespace jitprobe::os
