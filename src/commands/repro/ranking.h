#pragma once

#include "commands/common/progress_bar.h"
#include "commands/repro/reproduction.h"
#include "os/process/signals.h"

namespace jitprobe::commands::repro {

// Runs the compiles within the limits, and sorts them. A signal that asks jitprobe to end counts as
// the time limit, and is returned; else 0.
int rank_compiles(Reproduction& reproduction, os::Signals& signals, ProgressBar& bar);

}  // namespace jitprobe::commands::repro
