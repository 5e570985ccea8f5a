// Keeps CUPTI out of every process whose calls the loader source sees.
//
// Once attached, CUPTI slows the start and every launch, even with all of it switched off
// (docs/benchmarks.md). And a program may want it for itself at any later time, perhaps in another
// version. So the CUPTI source works only where the first cuInit went past the loader source.
#pragma once

#include "probe/loader/objects.h"

namespace jitprobe::probe {

// The first cuInit came through a wrapper.
void note_wrapped_init();

// For each object, before it is relocated.
void note_object_for_cupti(const LoadedObject& object);

}  // namespace jitprobe::probe
