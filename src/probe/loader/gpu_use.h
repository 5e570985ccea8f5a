// Tells on which GPUs contexts are made, and on which of them kernels then run.
#pragma once

#include <atomic>
#include <cstdint>

#include "probe/common/calls.h"

namespace jitprobe::probe {

// While this is set, every launch must be looked at, and not only a kernel's first.
inline std::atomic<bool> an_extra_context_is_unused{false};

// For before a call: whether it is one that makes a context, rather than hands out one that exists.
bool will_make_context(const WatchedCall& call, const uintptr_t* arguments);

// For after such a call, or a launch, has succeeded. Each returns trace::Outcome's `gpu`.
int note_new_context(const WatchedCall& call, const uintptr_t* arguments);
int note_launch();

}  // namespace jitprobe::probe
