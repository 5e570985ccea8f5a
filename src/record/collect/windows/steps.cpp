#include "record/collect/collect.h"

namespace jitprobe::collect {

// Windows cannot fork a helper.
bool take_steps(trace::Recording& recording, const Steps& steps, Nanos /*patience*/) {
  for (const auto& step : steps) step(recording);
  return true;
}

}  // namespace jitprobe::collect
