// What the shared recording code needs to know about the target. Each source answers in its own
// way, because the loader source lives in a namespace of its own, with another libc.
#pragma once

#include <cstdint>

#include "probe/common/buffer.h"

namespace jitprobe::probe {

// Appends the path of the executable or library that holds `address`, and returns the address as
// that file knows it. Appends nothing for an address in no file.
uint64_t locate(uintptr_t address, Buffer& path);

// An address in the code that made the driver call in progress. `known` is one, or 0.
uintptr_t find_caller(uintptr_t known);

// The target's current environment.
char** target_environment();

// A function of the libcuda in use, unwrapped; null if it has none of that name.
void* driver_symbol(const char* name);

}  // namespace jitprobe::probe
