// The clocks. Nothing here allocates, so the probe reads them too.
#pragma once

#include <ctime>

#include "support/time.h"

namespace jitprobe::os {

Nanos read_clock(clockid_t clock);

// Every time in a trace is on this clock, which all processes of a machine share.
Nanos now();

// Of this thread.
Nanos own_processor_time();

// The time since 1970.
Nanos wall_time();

}  // namespace jitprobe::os
