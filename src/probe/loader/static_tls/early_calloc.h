// Keeps the loader from calling the target's calloc before the target is ready for it.
//
// When an auditor binds symbols, glibc allocates a table for itself with the target's calloc,
// before libc or any constructor has run. That crashes clang's ThreadSanitizer, and makes other
// allocators start without their environment variables. The probe serves that one call.
#pragma once

#include <cstdint>

namespace jitprobe::probe {

// The address that the loader is to call for calloc.
uintptr_t wrap_loaders_calloc(uintptr_t function);

// The loader has finished the executable and its libraries.
void end_early_calloc();

}  // namespace jitprobe::probe
