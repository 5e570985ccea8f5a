#pragma once

#include <cstdint>
#include <string>

#include "support/descriptor.h"
#include "support/temporary_folder.h"

namespace jitprobe::launch {

// The local file that the probes append to. They do not write to the user's trace file, which may
// be a pipe, or on a network file system that would slow the target down. Removing the spool ends
// their recording.
class Spool {
 public:
  Spool();

  const std::string& path() const { return path_; }

  // The whole lines that have come since the last call.
  std::string read_lines();

  bool has_lost_records() const;

 private:
  TemporaryFolder folder_;
  std::string path_;
  Descriptor file_;
  std::string partial_line_;
  uint64_t size_ = 0;
};

}  // namespace jitprobe::launch
