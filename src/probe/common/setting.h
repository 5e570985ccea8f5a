// Records the circumstances of a start as the process itself sees them. A wrapper script or the
// program may have changed variables, user and visible GPUs since jitprobe launched it.
#pragma once

#include <span>

#include "image/entry.h"

namespace jitprobe::probe {

// For the start of the first cuInit.
void emit_setting();

// For after a cuInit that succeeded.
void emit_devices();

std::span<const image::Arch> recorded_gpus();

}  // namespace jitprobe::probe
