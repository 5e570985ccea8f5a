// What the shared recording code needs to know about the target. Each source answers in its own
// way, because the loader source lives in a namespace of its own, with another libc.
#pragma once

#include <cstdint>

#include "probe/common/buffer.h"

namespace jitprobe::probe {

// Appends the path of the executable or library that holds `address`, and returns the address as
// that file knows it. Appends nothing for an address in no file.
uint64_t locate(uintptr_t address, Buffer& path);

// Who is behind the call in progress. The texts are valid until it returns.
struct Callers {
  uintptr_t nearest = 0;  // An address in the first code outside the driver and the CUDA runtime.
  std::string_view api;
  std::string_view api_file;
  std::string_view asker;
};

// `return_address` is that of the call, or 0.
Callers find_callers(uintptr_t return_address);

// The target's current environment.
char** target_environment();

// A function of the libcuda in use, unwrapped; null if it has none of that name.
void* driver_symbol(const char* name);

// Whether the driver has the function, and it succeeded.
template <class... Arguments>
bool ask_driver(const char* name, Arguments... arguments) {
  const auto function = reinterpret_cast<int (*)(Arguments...)>(driver_symbol(name));
  return function != nullptr && function(arguments...) == 0;
}

}  // namespace jitprobe::probe
