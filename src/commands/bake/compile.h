// Makes the cubins of all steps.
#pragma once

#include "commands/bake/toolkit.h"
#include "commands/common/progress_bar.h"

namespace jitprobe::commands::bake {

// Throws Error, which names the kernel, if one fails or times out.
void compile_steps(Steps& steps, const Toolkit& toolkit, const Request& request,
                   os::Signals& signals, ProgressBar& bar);

// What to say if --split would have made it much quicker; else empty.
std::string suggest_split(const Steps& steps, const Request& request);

}  // namespace jitprobe::commands::bake
