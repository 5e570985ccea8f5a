// Which toolkits can build for which GPU. Versions are as the driver gives them: 12080 for 12.8.
#pragma once

#include <optional>

#include "cuda/arch/arch.h"

namespace jitprobe::cuda {

// Nothing for an architecture that is newer than the table.
std::optional<int> first_toolkit_for(Arch target);

// The first toolkit that no longer builds for it, if there is one.
std::optional<int> toolkit_that_dropped(Arch target);

// The newest target of this toolkit whose machine code runs on the GPU. An unknown toolkit has
// none.
std::optional<Arch> best_target(std::optional<int> toolkit, Arch gpu);

// The toolkit that writes this version of PTX, if it is known.
std::optional<int> toolkit_of_ptx(PtxVersion version);

}  // namespace jitprobe::cuda
