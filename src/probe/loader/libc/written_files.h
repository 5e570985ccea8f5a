// Lists the files that the process creates, so that caches can be found by what the run wrote.
#pragma once

#include <cstdint>
#include <string_view>

namespace jitprobe::probe {

// The address that a program is to call for this function of libc.
uintptr_t wrap_writing_call(std::string_view symbol, uintptr_t function);

// For after a call of open, which has its wrappers elsewhere.
void note_opened(const char* path, int flags, int result);

}  // namespace jitprobe::probe
