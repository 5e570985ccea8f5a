#pragma once

#include <functional>

#include "commands/repro/reproduction.h"
#include "os/process/signals.h"

namespace jitprobe::commands::repro {

// Runs the compiles within the limits, and sorts them. A signal that asks jitprobe to end counts as
// the time limit, and is returned; else 0.
int rank_compiles(Reproduction& reproduction, os::Signals& signals,
                  const std::function<void(size_t done)>& on_progress);

}  // namespace jitprobe::commands::repro
