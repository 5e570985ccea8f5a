// The files that the probes write to, and that jitprobe reads as they grow.
#pragma once

#include <cstdint>
#include <string_view>

namespace jitprobe::trace {

// jitprobe replaces the file that the probes append to when it has grown to this size. So a target
// under a limit on file sizes, such as `ulimit -f 1000`, can record any amount.
inline constexpr uint64_t spool_rotation_size = uint64_t{128} * 1024;

// What the loader source notes that is the user's business goes to files beside the spool, and only
// what jitprobe concludes from it reaches the trace. Only jitprobe creates such a file, and it ends
// the noting by removing it.
struct SideFile {
  std::string_view suffix;  // Its name is the spool's with this behind it.
  uint64_t largest;
};

// The files that the run writes. Each path is absolute, and ends with a zero byte.
inline constexpr SideFile written_files{".jitprobe-written-files", uint64_t{8} << 20U};

// What processes write to stderr, each piece as "PID TIME TEXT" and a zero byte. An empty text
// stands for pieces that were left out.
inline constexpr SideFile error_output{".jitprobe-error-output", uint64_t{8} << 20U};

}  // namespace jitprobe::trace
