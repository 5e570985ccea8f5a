// Makes a trace fit for a public report.
#pragma once

#include "trace/trace.h"

namespace jitprobe::trace {

// What a redacted trace has in place of a command's arguments, and of the value of --until.
inline constexpr Text hidden_arguments = "(arguments hidden)";
inline constexpr Text hidden_value = "(hidden)";

// The trace's lines, with hosts, arguments and the names of folders and data files replaced. The
// names of code files and functions stay, since they are the diagnosis. Equal names get equal
// stand-ins, so the analysis comes to the same result.
std::string redacted_lines(const Trace& trace);

Trace redacted(const Trace& trace);

}  // namespace jitprobe::trace
