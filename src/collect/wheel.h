#pragma once

#include <functional>
#include <string>

#include "image/bytes.h"

namespace jitprobe::collect {

// Unpacks, one at a time, the members of a zip file that may hold device code. Throws Error.
void for_each_binary_in_wheel(
    const std::string& path,
    const std::function<void(const std::string& member, image::Bytes)>& visit);

}  // namespace jitprobe::collect
