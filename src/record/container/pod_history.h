// What came before a start in Kubernetes, from the JSON that kubectl prints of pods and events.
// Only times, names and the image's size are taken from it, and so none of a pod's variables.
#pragma once

#include <string>
#include <vector>

#include "trace/trace.h"

namespace jitprobe::container {

// The trace as it would be, had it begun when its pod was created. Throws Error.
trace::Trace with_pod_history(const trace::Trace& trace, const std::vector<std::string>& paths);

}  // namespace jitprobe::container
