// The functions that stand in front of the watched calls.
#pragma once

#include <cstdint>
#include <string_view>

namespace jitprobe::probe {

// The address to bind `symbol` to: a recording wrapper if the call is watched, else `function`.
uintptr_t wrap_if_watched(std::string_view symbol, uintptr_t function);

// The function that the wrapper at `address` stands for. Any other address is returned as it is.
uintptr_t unwrap(uintptr_t address);

}  // namespace jitprobe::probe
