// Measures what a disk gives to a plain sequential read. Only Linux has it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "support/time.h"

namespace jitprobe::os {

struct TimedRead {
  uint64_t bytes = 0;
  Nanos time{};
};

// Reads the start of a regular file past the page cache, which stays as it is, until one of the
// limits is reached. Nothing if the file system refuses that.
std::optional<TimedRead> time_direct_read(const std::string& path, TimedRead limits);

}  // namespace jitprobe::os
