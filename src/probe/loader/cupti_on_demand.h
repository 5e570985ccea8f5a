// Keeps CUPTI out of a process until it has something to add.
//
// Once attached, CUPTI slows the start and every launch, even with all of it switched off
// (docs/benchmarks.md). What it adds is the split of JIT into compile, cache read and cache write,
// and the calls that bypass the loader. So while the loader source sees every call, it tells the
// CUPTI source to wait, and wakes it before the first load that needs JIT.
#pragma once

#include <string_view>

#include "probe/loader/objects.h"

namespace jitprobe::probe {

// The first cuInit came through a wrapper.
void note_wrapped_init();

// For each object, before it is relocated.
void note_object_for_cupti(const LoadedObject& object);

// For a moment when dlopen is allowed, before a new library's code runs.
void wake_cupti_if_calls_bypass_loader();

void wake_cupti_if_image_needs_jit(std::string_view entries);

}  // namespace jitprobe::probe
