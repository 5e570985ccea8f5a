#pragma once

#include <cstdint>
#include <string_view>

namespace jitprobe::probe {

// The address to bind `symbol` to: a recording wrapper if the call is watched, else `function`.
uintptr_t wrap_if_watched(std::string_view symbol, uintptr_t function);

}  // namespace jitprobe::probe
