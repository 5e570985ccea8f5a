// The report of `repro`.
#pragma once

#include "commands/repro/reproduction.h"
#include "render/document.h"

namespace jitprobe::commands::repro {

render::Document to_document(const Reproduction& reproduction);
std::string to_json(const Reproduction& reproduction);

}  // namespace jitprobe::commands::repro
