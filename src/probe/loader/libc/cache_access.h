// Records the driver's use of its JIT cache, from the calls that it makes to libc.
//
// Each use opens `index`, locks it, opens at most one entry, and closes `index` again. So a hit, a
// miss, a store and a wait for the lock can be told apart without CUPTI.
#pragma once

#include <cstdint>
#include <string_view>

namespace jitprobe::probe {

// The address that the driver is to call for this function of libc.
uintptr_t wrap_cache_access(std::string_view symbol, uintptr_t function);

}  // namespace jitprobe::probe
