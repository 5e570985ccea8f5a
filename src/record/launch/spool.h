#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <string>
#include <vector>

#include "os/descriptor.h"
#include "os/temporary_folder.h"
#include "trace/spool_files.h"

namespace jitprobe::launch {

// The local file that the probes append to. They do not write to the user's trace file, which may
// be a pipe, or on a network file system that would slow the target down. Removing the spool ends
// their recording.
//
// The probes open it by name for each record, so it can be replaced by an empty file as it grows.
class Spool {
 public:
  // Without a folder, it makes one. Throws Error.
  explicit Spool(const std::string& folder = "");

  const std::string& path() const { return path_; }

  // The whole lines that have come since the last call.
  std::string read_lines();

  bool has_lost_records() const;

  struct Items {
    std::vector<std::string> list;
    bool is_whole = true;
  };

  // The probes add no more to it after this.
  Items take(const trace::SideFile& side_file);

 private:
  struct Part {
    os::Descriptor file;
    uint64_t size = 0;  // As far as it has been read.
    std::string partial_line;
  };

  bool add_part();
  void read_part(Part& part, uint64_t end, std::string& lines);

  std::optional<os::TemporaryFolder> own_folder_;
  std::string path_;
  // The newest is last. A probe that opened an older one may still write to it.
  std::deque<Part> parts_;
  std::map<std::string_view, os::Descriptor> side_files_;  // By their suffix.
  uint64_t size_ = 0;
  bool lost_in_closed_part_ = false;
};

}  // namespace jitprobe::launch
