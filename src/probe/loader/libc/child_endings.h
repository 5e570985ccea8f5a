// Records the children that ended badly, as their parent waits for them. A launcher may hide that
// from jitprobe, which is the parent of the target alone.
#pragma once

#include <cstdint>
#include <string_view>

namespace jitprobe::probe {

// The address to bind for this function of libc.
uintptr_t wrap_wait(std::string_view symbol, uintptr_t function);

}  // namespace jitprobe::probe
