// Free of allocation, because the probe asks too.
#pragma once

#include "support/views.h"

namespace jitprobe {

// A program's name may have a target before it and a version behind it: x86_64-linux-gnu-gcc-13.
constexpr bool is_compiler(std::string_view name) {
  constexpr auto compilers = std::to_array<std::string_view>(
      {"ptxas", "nvcc", "nvlink", "cicc", "fatbinary", "nvc++", "cc", "c++", "gcc", "g++", "clang",
       "clang++", "cc1", "cc1plus"});
  if (name.starts_with("ptxas-")) return true;
  const std::string_view plain =
      name.ends_with("cc1") ? name : first(name, name.find_last_not_of("0123456789.-") + 1);
  return std::ranges::count(compilers, after(plain, plain.rfind('-') + 1)) != 0;
}

}  // namespace jitprobe
