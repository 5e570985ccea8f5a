// Records the circumstances of a start as the process itself sees them. A wrapper script or the
// program may have changed variables, user and visible GPUs since jitprobe launched it.
#pragma once

#include <string_view>

namespace jitprobe::probe {

// For the start of the first cuInit.
void emit_setting(std::string_view importing = {});

// For the start of a compiler process, and the first run-time compile in any other.
void emit_compiler_setting();

// For after a cuInit that succeeded.
void emit_devices();

}  // namespace jitprobe::probe
