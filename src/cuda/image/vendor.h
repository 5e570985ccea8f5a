#pragma once

#include <string_view>

namespace jitprobe::image {

// Whether the file is, by its name, one of NVIDIA's libraries, which nobody else can rebuild.
bool is_vendor_library(std::string_view path);

// Whether it is one of those in which the driver compiles.
bool is_jit_library(std::string_view path);

// The one of those that the driver loads as its first compile of PTX begins.
bool is_ptx_compiler(std::string_view path);

// libcuda, or the DLLs that stand for it on Windows.
bool is_libcuda(std::string_view path);

bool is_cuda_runtime(std::string_view path);

// Whether the file is a part of the driver, on either system. Its GPU code is no program's.
bool is_part_of_driver(std::string_view path);

// Whether a library of this name comes with the driver, and so is not on a build machine.
bool is_driver_library(std::string_view name);

}  // namespace jitprobe::image
