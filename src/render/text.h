#pragma once

#include <string>

#include "render/document.h"

namespace jitprobe::render {

// For a terminal. All that comes from users' programs is made printable.
std::string to_text(const Document& document, bool color);

}  // namespace jitprobe::render
