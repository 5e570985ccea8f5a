// Watches for `--until port:N` and `--until check:COMMAND`.
#pragma once

#include "os/descriptor.h"
#include "os/process/signals.h"
#include "record/launch/until.h"

namespace jitprobe::launch {

class Readiness {
 public:
  // For before the target starts. Throws Error if the port is already taken.
  Readiness(const Until& until, const os::Signals& signals);
  Readiness(const Readiness&) = delete;
  Readiness& operator=(const Readiness&) = delete;
  ~Readiness();

  // It never waits: a check that is still running is asked about again on the next call.
  std::optional<Nanos> time_of_success(int target);

 private:
  std::optional<Nanos> run_check();

  const Until& until_;
  const os::Signals& signals_;
  std::optional<int> check_;  // Its pid.
  Nanos next_try_{};
};

}  // namespace jitprobe::launch
