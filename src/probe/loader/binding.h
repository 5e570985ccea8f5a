// Decides which of the target's calls go through the probe.
#pragma once

#include "probe/common/objects.h"

namespace jitprobe::probe {

bool defines_watched_calls(const LoadedObject& object);

// The address that `user` is to call for `symbol`: a recording wrapper, or `function` itself.
// `user` may be null.
uintptr_t bind(const LoadedObject* user, const LoadedObject& definer, std::string_view symbol,
               uintptr_t function);

// With -fno-plt, or for a function whose address is taken, the loader binds without asking us.
// This binds such calls again, in the objects that are new since it last ran. It is for after
// their relocation and before their constructors.
void rebind_direct_calls();

}  // namespace jitprobe::probe
