#pragma once

#include <cstdint>

namespace jitprobe::trace {

// jitprobe replaces the file that the probes append to when it has grown to this size. So a target
// under a limit on file sizes, such as `ulimit -f 1000`, can record any amount.
inline constexpr uint64_t spool_rotation_size = uint64_t{128} * 1024;

}  // namespace jitprobe::trace
