// The report of `warm`.
#pragma once

#include "commands/warm/warm_cache.h"
#include "render/document.h"

namespace jitprobe::commands::warm {

render::Document to_document(const WarmResult& warmed);
std::string to_json(const WarmResult& warmed);

}  // namespace jitprobe::commands::warm
