#pragma once

#include <chrono>

namespace jitprobe {

using Nanos = std::chrono::nanoseconds;

constexpr double to_seconds(Nanos time) { return std::chrono::duration<double>(time).count(); }

}  // namespace jitprobe
