#include "os/clock.h"

namespace jitprobe::os {

Nanos read_clock(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return std::chrono::seconds(time.tv_sec) + Nanos(time.tv_nsec);
}

Nanos now() { return read_clock(CLOCK_MONOTONIC); }

Nanos own_processor_time() { return read_clock(CLOCK_THREAD_CPUTIME_ID); }

Nanos wall_time() { return read_clock(CLOCK_REALTIME); }

}  // namespace jitprobe::os
