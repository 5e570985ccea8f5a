#pragma once

#include <span>
#include <string>

#include "render/chart.h"

namespace jitprobe::render {

// Trace-event JSON, which Perfetto and chrome://tracing open.
std::string to_perfetto(std::span<const Chart> charts);

}  // namespace jitprobe::render
