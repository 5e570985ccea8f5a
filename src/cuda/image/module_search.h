// What the searches of ELF and PE files share.
#pragma once

#include <functional>

#include "cuda/image/device_code.h"

namespace jitprobe::image {

// For a section that holds nothing but containers and padding. Anything else is an error.
void add_listed_containers(Bytes section, std::string_view name, bool registered, Modules& modules);

// For other data, where a library may keep containers of its own.
void add_embedded_containers(Bytes data, std::string_view name, Modules& modules);

// The file offset that the pointer at a file offset leads to.
using PointerReader = std::function<std::optional<uint64_t>(uint64_t)>;

// Marks the modules that a section's wrappers register, and the device links among them.
void apply_wrappers(Bytes section, const PointerReader& follow, Modules& modules);

}  // namespace jitprobe::image
