#pragma once

#include "record/collect/python/source.h"

namespace jitprobe::collect::python {

// The name that this line calls, and that the same source makes with a compiling decorator or
// assigns from such a call. Empty unless there is exactly one.
std::string find_compiled_name(const Source& source, int line);

}  // namespace jitprobe::collect::python
