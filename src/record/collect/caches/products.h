// Tells a compile's products from other files.
#pragma once

#include <string>
#include <string_view>

namespace jitprobe::collect {

// Whether a file that starts with these bytes is machine code, or an intermediate form of code.
bool starts_like_product(std::string_view start);

// It reads only the start of the file.
bool is_compile_product(const std::string& path);

}  // namespace jitprobe::collect
