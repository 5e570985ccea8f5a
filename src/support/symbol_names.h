// The names of native functions, as a person would read them.
#pragma once

#include <string>
#include <string_view>

namespace jitprobe {

// Unlike `demangled`, this also names a symbol that is too long for the demangler or was cut short,
// by its namespaces and its function alone, and a symbol of Rust's. Any other text stays as it is.
std::string readable_symbol(std::string_view symbol);

}  // namespace jitprobe
