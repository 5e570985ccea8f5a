// How one watched call is recorded. Both sources use this.
#pragma once

#include <cstdint>

#include "probe/common/watched_calls.h"

namespace jitprobe::probe {

// One call, from entry to return.
struct CallInFlight {
  const WatchedCall* call;
  uintptr_t first_argument;
  uintptr_t input;
  int device;  // The argument of cuDevicePrimaryCtxRetain.
  uintptr_t caller;
  uint64_t correlation;
  bool makes_context;
  bool holds_burst;
  bool is_in_long_burst;
  Nanos start;
  Nanos overhead;
  uint64_t id;  // Zero if its start was not recorded.
};

void enter_call(CallInFlight& flight);

// Returns how long the call took.
Nanos leave_call(const CallInFlight& flight, int result);

// Whether a module or kernel comes from a load that was seen.
bool is_from_known_load(uintptr_t handle);

// Says, once for each call, that the driver has a version of it that the probe leaves alone.
void note_unknown_version(const WatchedCall& call);

}  // namespace jitprobe::probe
