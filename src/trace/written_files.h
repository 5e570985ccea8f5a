// The loader source lists the files that the run writes in a file beside the spool. They are the
// user's business, so only the caches that are found among them reach the trace.
#pragma once

#include <cstdint>
#include <string_view>

namespace jitprobe::trace {

// The list's name is the spool's with this behind it. Only jitprobe creates the list, and it ends
// the listing by removing it. Each path in it is absolute, and ends with a zero byte.
inline constexpr std::string_view written_files_suffix = ".jitprobe-written-files";

inline constexpr uint64_t largest_list_of_written_files = uint64_t{8} << 20U;

}  // namespace jitprobe::trace
