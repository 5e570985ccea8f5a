#pragma once

#include <string_view>

namespace jitprobe::image {

// Removes the next word, string or punctuation mark from PTX. It is empty at the end.
std::string_view next_token(std::string_view& rest);

// `rest` follows ".func", where attributes and a list of results may stand before the name.
std::string_view function_name(std::string_view rest);

// Whether these bytes hold a PTX module as a C string, as for cuModuleLoadData.
bool holds_ptx_string(std::string_view file);

}  // namespace jitprobe::image
