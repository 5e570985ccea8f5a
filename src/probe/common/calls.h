// The calls that the probe watches, and how one is recorded. Both sources use this one table.
#pragma once

#include <cstdint>
#include <string_view>

#include "probe/common/handle_table.h"
#include "trace/records.h"

namespace jitprobe::probe {

struct WatchedCall {
  enum class Input : uint8_t { none, image, path, handle, name };

  std::string_view name;
  trace::Activity activity;
  Input input = Input::none;
  uint8_t input_argument = 0;
  bool makes_handle = false;  // Through its first argument.
};

// Looks a symbol up without its version and stream suffixes; null if it is not watched.
const WatchedCall* find_watched_call(std::string_view symbol);

// One call, from entry to return.
struct CallInFlight {
  const WatchedCall* call;
  const uintptr_t* arguments;  // Those that the table names are all as wide as a pointer.
  uintptr_t caller;
  uint64_t correlation;
  Nanos start;
  Nanos overhead;
  uint64_t id;  // Zero if its start was not recorded.
};

// The kernels that have been launched. Launching one again is the hot path, and is not timed.
inline HandleTable launched_kernels;

void enter_call(CallInFlight& flight);

// `gpu` is for trace::Outcome, and makes sure of a record. Returns how long the call took.
Nanos leave_call(const CallInFlight& flight, int result, int gpu = 0);

}  // namespace jitprobe::probe
