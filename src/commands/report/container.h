#pragma once

#include "render/document.h"
#include "render/json.h"

namespace jitprobe::commands::report {

// The steps before the program, and the command that really ran. Empty for a start outside a
// container.
render::Section container_section(const analysis::Diagnosis& diagnosis);

// The options that keep the caches which go with the container. Empty if there are none.
render::Section volumes_section(const analysis::Diagnosis& diagnosis);

render::Json container_json(const analysis::Diagnosis& diagnosis);

}  // namespace jitprobe::commands::report
