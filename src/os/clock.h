#pragma once

#include <chrono>
#include <ctime>

namespace jitprobe {

using Nanos = std::chrono::nanoseconds;

inline Nanos read_clock(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return std::chrono::seconds(time.tv_sec) + Nanos(time.tv_nsec);
}

// Every time in a trace is on this clock, which all processes of a machine share.
inline Nanos now() { return read_clock(CLOCK_MONOTONIC); }

constexpr double to_seconds(Nanos time) { return std::chrono::duration<double>(time).count(); }

}  // namespace jitprobe
