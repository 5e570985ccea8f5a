#pragma once

#include <span>
#include <string>

#include "render/chart.h"

namespace jitprobe::report {

// Trace-event JSON, which Perfetto and chrome://tracing open.
std::string to_perfetto(std::span<const analysis::Chart> charts);

}  // namespace jitprobe::report
