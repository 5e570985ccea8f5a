#pragma once

#include <string_view>

namespace jitprobe::image {

// Whether these bytes hold a PTX module as a C string, as for cuModuleLoadData.
bool holds_ptx_string(std::string_view file);

}  // namespace jitprobe::image
