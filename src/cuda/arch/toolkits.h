// Which toolkits can build for which GPU. Versions are as the driver gives them: 12080 for 12.8.
// From the notes on each target in NVIDIA's PTX manual, and the toolkits' release notes.
#pragma once

#include <optional>

#include "cuda/image/device_code.h"

namespace jitprobe::image {

// Nothing for an architecture that is newer than the table.
std::optional<int> first_toolkit_for(Arch target);

// The first toolkit that no longer builds for it, if there is one.
std::optional<int> toolkit_that_dropped(Arch target);

// The newest target of this toolkit whose machine code runs on the GPU.
std::optional<Arch> best_target(int toolkit, Arch gpu);

// The toolkit that writes this version of PTX; 0 if it is unknown.
int toolkit_of_ptx(PtxVersion version);

// The newest toolkit behind any of the modules; 0 if it is unknown.
int newest_toolkit_of(const Modules& modules);

}  // namespace jitprobe::image
