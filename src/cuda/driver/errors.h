// The CUresult values that jitprobe acts on. They are part of the driver's ABI.
#pragma once

#include <string>

namespace jitprobe::driver_error {

inline constexpr int out_of_memory = 2;
inline constexpr int not_initialised = 3;
inline constexpr int stub_library = 34;
inline constexpr int driver_too_old = 35;  // Only the CUDA runtime returns it.
inline constexpr int no_image = 209;
inline constexpr int invalid_ptx = 218;
inline constexpr int no_jit_compiler = 221;
inline constexpr int ptx_too_new = 222;
inline constexpr int jit_disabled = 223;
inline constexpr int not_found = 500;

// Whether the code says that device code could not be loaded.
constexpr bool is_load_error(int result) {
  return result == no_image || result == invalid_ptx || result == no_jit_compiler ||
         result == ptx_too_new || result == jit_disabled;
}

// With the CUDA runtime's own words, which people search for: error 2 ("out of memory").
std::string describe(int result);

}  // namespace jitprobe::driver_error
