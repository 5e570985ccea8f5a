// Tells which of a process's files it is reading, while it runs and so is in no call that names
// one. Nothing here waits for the files' mounts.
#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace jitprobe::os {

// A number of bytes for each file, which grows as that file is read.
using ReadProgress = std::map<std::string, uint64_t>;

// The files that are open for reading.
struct OpenFiles {
  ReadProgress positions;                    // pread does not move them.
  std::map<std::string, std::string> links;  // For each path, a descriptor's link in /proc.
};

OpenFiles open_files_of(int pid);

// Empty if there is none, or several.
std::string only_large_file(const OpenFiles& files);

// About how much of each large mapped file is in the process's memory, for those that are no code.
ReadProgress resident_parts_of_mapped_files(int pid);

}  // namespace jitprobe::os
