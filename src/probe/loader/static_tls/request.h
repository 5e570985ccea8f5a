// Has the loader give a library static TLS. It does so only for a relocation that asks for it, so
// while the library is relocated, its table is replaced by a copy that has one.
#pragma once

#include "probe/common/objects.h"

namespace jitprobe::probe {

// For a library that is loaded before main, and not yet relocated. False if it cannot be done.
bool request_static_tls(const LoadedObject& library, uint32_t relocation_type);

// For after relocation, and before any constructor.
void restore_relocations();

}  // namespace jitprobe::probe
