#pragma once

#include <initializer_list>

namespace jitprobe::probe {

// Execs this process again as it was started, with `changes` (NAME=VALUE) made to `environment`.
// Returns only if that fails.
void restart_target(char** environment, std::initializer_list<const char*> changes);

}  // namespace jitprobe::probe
