// Free of allocation, because the probe asks too.
#pragma once

#include "support/python_package.h"

namespace jitprobe {

// Whether a source file or a binary came with the system, a toolkit or a package, and so is not the
// user's own to change.
constexpr bool is_installed_code(std::string_view path) {
  constexpr auto folders =
      std::to_array<std::string_view>({"/usr/lib", "/usr/include/", "/usr/bin/", "/usr/share/",
                                       "/usr/local/cuda", "/lib/", "/lib64/", "/bin/"});
  constexpr auto parts = std::to_array<std::string_view>(
      {"/lib/python3", "/lib64/python3", "/include/c++/", "-linux/include/", "/include/crt/"});
  constexpr auto runtimes =
      std::to_array<std::string_view>({"libc.so", "libm.so", "libstdc++.", "libgcc_s.", "libgomp",
                                       "libomp.", "libpython", "ld-linux", "libjitprobe_"});
  const std::string_view name = base_name(path);
  const bool is_interpreter = name.starts_with("python3") && !name.ends_with(".py");
  return is_interpreter || !python_package_of(path).empty() ||
         std::ranges::any_of(folders, [path](auto folder) { return path.starts_with(folder); }) ||
         std::ranges::any_of(parts, [path](auto part) { return contains(path, part); }) ||
         std::ranges::any_of(runtimes, [name](auto runtime) { return name.starts_with(runtime); });
}

}  // namespace jitprobe
