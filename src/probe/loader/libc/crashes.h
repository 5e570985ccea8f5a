// Records the stack of a thread that calls abort, as an uncaught exception or a failed assertion
// does. Other crashes show only to a signal handler, which the target could tell from none.
#pragma once

#include <cstdint>
#include <string_view>

namespace jitprobe::probe {

// Returns `function` for any other symbol.
uintptr_t wrap_abort(std::string_view symbol, uintptr_t function);

// For --crash-stack. The signal then ends the process as it would have.
void catch_crashes();

}  // namespace jitprobe::probe
