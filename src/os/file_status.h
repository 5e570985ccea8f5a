// What a file is, and what may be done with it. Nothing here allocates, so the probe asks too.
#pragma once

#include <cstdint>
#include <optional>

#include "os/files.h"
#include "support/time.h"

namespace jitprobe::os {

struct FileStatus {
  bool is_regular = false;
  bool is_folder = false;
  uint64_t size = 0;
  uint64_t device = 0;
  uint64_t inode = 0;
  uint64_t links = 0;
  unsigned permissions = 0;
  Nanos modified{};  // Since 1970.
};

// These follow links. They give nothing, and set errno, if the file cannot be looked at.
std::optional<FileStatus> status_of(const char* path);
std::optional<FileStatus> status_of(int descriptor);

bool set_permissions(const char* path, unsigned permissions);

enum class Access : uint8_t { exist, read, read_and_write, list_folder, add_to_folder };

// Returns 0 if this process has that access, or else an errno.
int access_error(const char* path, Access access);

// Identifies a pid namespace by its link in /proc. Zero if the link cannot be read.
uint64_t pid_namespace_of(const char* link = "/proc/self/ns/pid");

}  // namespace jitprobe::os
