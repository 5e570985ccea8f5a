// The report of `diff`.
#pragma once

#include "commands/diff/difference.h"
#include "render/document.h"

namespace jitprobe::commands::diff {

render::Document to_document(const Difference& difference);
std::string to_json(const Difference& difference);

}  // namespace jitprobe::commands::diff
