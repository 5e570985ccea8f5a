// Records what can be seen of JIT without CUPTI, which may be missing, taken or silent: when
// each library appears, the GPUs, and when the process is busy once it has the driver's compiler.
#pragma once

#include "support/time.h"

namespace jitprobe::probe {

// Records the files that are new since the last call, as first seen at `time`, or at no known time.
void announce_loaded_files(Nanos time);

// Each of these two acts only on its first call.
void emit_setting_once();
void start_watching_for_clues();

// For when CUPTI shows that it works.
void stop_watching_for_clues();

}  // namespace jitprobe::probe
