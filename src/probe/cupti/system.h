// What the CUPTI source needs of the system, beyond common/system.h.
#pragma once

#include "probe/common/buffer.h"
#include "support/time.h"

namespace jitprobe::probe {

// It is never unloaded. Each gives null if it fails.
void* load_library(const char* path);
void* library_function(void* library, const char* name);

// Why one of those two has just failed.
void append_load_error(Buffer& out);

// Whether the loader source records this process too.
bool has_loader_source();

// Has `step` called every `period` on a thread of its own, which takes no signal, until it returns
// false.
void repeat_on_thread(bool (*step)(), Nanos period);

}  // namespace jitprobe::probe
