// The calls that are watched only for how they fail: allocations, the runtime's check of the
// driver's version, and the first call in a forked child.
#pragma once

#include <cstdint>

#include "probe/common/watched_calls.h"

namespace jitprobe::probe {

// For after a call of SpanKind::checked_call. It costs two comparisons if all is well.
void check_call(const WatchedCall& call, const uintptr_t* arguments, uintptr_t caller, int result);

// For after a kernel's launch, which fails if there is no room for its stacks.
void check_launch(const WatchedCall& call, uintptr_t kernel, uintptr_t caller, int result);

// For after cuGetProcAddress.
void check_lookup(int cuda_version_asked, uintptr_t caller, int result);

// For after a cuInit has succeeded.
void note_driver_started();

// Whether this process, or one that it was forked from, has started the driver.
bool has_driver_started();

}  // namespace jitprobe::probe
