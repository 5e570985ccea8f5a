#pragma once

#include <string>

#include "trace/trace.h"

namespace jitprobe::collect {

// Reads a trace file, and completes it if it is from `jitprobe env`.
trace::Trace open_saved_trace(const std::string& path);

// For a command that goes on to open the files that the trace names. It refuses a trace from a
// container, whose paths mean nothing here and may be made up.
trace::Trace open_trace_of_this_machine(const std::string& path);

// No launcher was there to frame and complete the records of such a trace, so this takes the last
// launch and does that now. The file stays as it is. It may fork, so no other thread may be
// running.
trace::Trace complete_last_launch(const trace::Trace& saved, const std::string& path);

}  // namespace jitprobe::collect
