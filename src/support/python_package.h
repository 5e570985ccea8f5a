// Free of allocation, because the probe asks too.
#pragma once

#include "support/views.h"

namespace jitprobe {

// The installed Python package that a file belongs to: "numpy" for site-packages/numpy/core/x.so
// and site-packages/numpy.libs/y.so. Empty for any other file.
constexpr std::string_view python_package_of(std::string_view path) {
  for (const std::string_view folder : {"/site-packages/", "/dist-packages/"}) {
    const size_t at = path.rfind(folder);
    if (at == std::string_view::npos) continue;
    std::string_view below = after(path, at + folder.size());
    consume(below, "__pycache__/");
    return first(below, below.find_first_of("./"));
  }
  return {};
}

}  // namespace jitprobe
