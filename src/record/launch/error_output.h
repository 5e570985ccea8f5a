#pragma once

#include "trace/recording.h"

namespace jitprobe::launch {

// Adds the end of what each process wrote, from the pieces of trace::error_output. It is added as
// it showed on a terminal, with credentials masked, and is not saved.
void add_error_output(trace::Recording& recording, const std::vector<std::string>& pieces);

}  // namespace jitprobe::launch
