// Makes the cubins of all steps.
#pragma once

#include "commands/bake/toolkit.h"

namespace jitprobe::commands::bake {

// `done` runs from 0 to 1.
using ProgressListener = std::function<void(double done, const std::string& label)>;

// Throws Error, which names the kernel, if one fails or times out.
void compile_steps(Steps& steps, const Toolkit& toolkit, const Request& request,
                   os::Signals& signals, const ProgressListener& on_progress);

// What to say if --split would have made it much quicker; else empty.
std::string suggest_split(const Steps& steps, const Request& request);

}  // namespace jitprobe::commands::bake
