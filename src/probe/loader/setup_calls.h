// Times the calls that set NVIDIA's libraries up: their handles, communicators and builders.
#pragma once

#include "probe/common/objects.h"

namespace jitprobe::probe {

bool may_define_setup_calls(const LoadedObject& object);

bool is_setup_call(std::string_view symbol);

// The address to bind `symbol` to: a recording wrapper if it is such a call, else `function`.
uintptr_t wrap_setup_call(std::string_view symbol, uintptr_t function);

// The function that the wrapper at `address` stands for. Any other address is returned as it is.
uintptr_t unwrap_setup_call(uintptr_t address);

}  // namespace jitprobe::probe
