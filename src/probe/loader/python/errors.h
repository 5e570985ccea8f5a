// PyTorch refuses to use CUDA in a forked child without calling the driver, so only its message
// shows that. Python's writes to stdout and stderr are searched for it; none of them is kept.
#pragma once

#include <cstdint>

namespace jitprobe::probe {

// The address to bind in place of libc's `write`.
uintptr_t wrap_python_write(uintptr_t function);

}  // namespace jitprobe::probe
