// Records a process that is a compiler, such as the ptxas that Triton runs, as one span.
#pragma once

#include "os/clock.h"

namespace jitprobe::probe {

// Does nothing in any other process. `start` is when the process began.
void begin_if_compiler(Nanos start);

// For when the process exits. After `_exit`, jitprobe records from outside that it is gone.
void end_if_compiler();

}  // namespace jitprobe::probe
