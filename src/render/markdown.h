#pragma once

#include <string>

#include "render/document.h"

namespace jitprobe::render {

// GitHub's flavour. No text from a user's program becomes markup, a link or a mention.
std::string to_markdown(const Document& document);

}  // namespace jitprobe::render
