#pragma once

#include <string>

#include "trace/trace.h"

namespace jitprobe::collect {

// Reads a trace file. In one from `jitprobe env`, no launcher was there to frame and complete the
// records, so this takes the last launch and does that now. The file stays as it is.
trace::Trace open_saved_trace(const std::string& path);

}  // namespace jitprobe::collect
