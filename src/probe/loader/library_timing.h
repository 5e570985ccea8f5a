// Times the three phases of loading a library: mapping, relocation and constructors.
// The loader's lock serialises all of these calls.
#pragma once

#include "os/clock.h"
#include "probe/common/objects.h"

namespace jitprobe::probe {

// The loader starts to look for a library.
void note_search(const char* name, const LoadedObject* asker);

// The loader has mapped `object`, but not relocated it. The probe has worked since `told`.
void note_mapped(LoadedObject& object, bool by_dlopen, Nanos told);

// The loader has mapped all that one dlopen, or the executable, needs.
void note_batch_mapped();

void note_unloaded(LoadedObject& object);

}  // namespace jitprobe::probe
