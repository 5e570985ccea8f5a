// Notices a thread that tries one path or address again and again with pauses in between, as one
// does that waits for a lock file or a server. The sampler would see only the pauses.
#pragma once

#include <cstdint>
#include <string_view>

namespace jitprobe::probe {

// The address that a program is to call for this function of libc.
uintptr_t wrap_retried_call(std::string_view symbol, uintptr_t function);

// For after a call that was given this path.
void note_path_tried(const char* path, int result);

}  // namespace jitprobe::probe
