// Reads one line of a trace. Each returns nothing for a line that is not such a record.
#pragma once

#include <optional>

#include "trace/trace.h"

namespace jitprobe::trace {

// Of a header from a newer format, only the version is read.
std::optional<Header> decode_header(std::string_view line, TextPool& pool);

std::optional<Record> decode_record(std::string_view line, TextPool& pool);

}  // namespace jitprobe::trace
