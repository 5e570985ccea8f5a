#pragma once

#include "cuda/cache/location.h"
#include "cuda/driver/machine.h"
#include "render/json.h"

namespace jitprobe::commands {

render::Json cache_json(const cache::Location& place);
render::Json gpu_json(const driver::Gpu& gpu);

}  // namespace jitprobe::commands
