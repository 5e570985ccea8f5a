// CUPTI's activity records: compiles, cache loads and stores, and CUPTI's own overhead.
#pragma once

#include "probe/common/buffer.h"

namespace jitprobe::probe {

bool start_jit_records(Buffer& problem);

// Moves buffered records to the trace, where _exit or a crash cannot lose them. The time
// that it takes is recorded as the probe's own.
void flush_jit_records();

// Flushes, and leaves CUPTI as a program expects to find it.
void stop_jit_records();

bool owns_jit_records();

}  // namespace jitprobe::probe
