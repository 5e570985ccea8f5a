#pragma once

#include "cuda/binaries/walk.h"
#include "cuda/cache/location.h"
#include "cuda/driver/machine.h"
#include "render/json.h"

namespace jitprobe::commands {

render::Json cache_json(const cache::Location& place);
render::Json gpu_json(const driver::Gpu& gpu);
render::Json problem_json(const binaries::FileProblem& problem);

}  // namespace jitprobe::commands
