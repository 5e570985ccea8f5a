// Sees /dev/shm run short. Afterwards nothing shows that, since its files go with their processes.
#pragma once

#include <cstdint>
#include <string_view>

namespace jitprobe::probe {

// Returns `function` for any symbol but those that size a file.
uintptr_t wrap_sizing_call(std::string_view symbol, uintptr_t function);

}  // namespace jitprobe::probe
