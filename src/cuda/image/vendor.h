#pragma once

#include <string_view>

namespace jitprobe::image {

// Whether the file is, by its name, one of NVIDIA's libraries, which nobody else can rebuild.
bool is_vendor_library(std::string_view path);

// Whether it is one of those in which the driver compiles.
bool is_jit_library(std::string_view path);

// Whether a library of this name comes with the driver, and so is not on a build machine.
bool is_driver_library(std::string_view name);

}  // namespace jitprobe::image
