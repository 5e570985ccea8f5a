#pragma once

#include <functional>
#include <optional>
#include <string>

#include "support/clock.h"

namespace jitprobe::driver {

// Runs `work` in a child and returns its text; nothing if it crashed or took too long. A broken
// driver can do either, and jitprobe is most needed when the driver is broken.
std::optional<std::string> run_in_helper(const std::function<std::string()>& work, Nanos limit);

}  // namespace jitprobe::driver
