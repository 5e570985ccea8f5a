// Watches for `--until port:N` and `--until check:COMMAND`.
#pragma once

#include "os/descriptor.h"
#include "os/process/signals.h"
#include "os/process/spawn.h"
#include "record/launch/until.h"

namespace jitprobe::launch {

// One run of the user's check.
class CheckRun {
 public:
  CheckRun(const std::vector<std::string>& command, const os::Signals& signals);
  CheckRun(const CheckRun&) = delete;
  CheckRun& operator=(const CheckRun&) = delete;
  ~CheckRun();

  // Nothing if it is still running after `limit`.
  std::optional<os::ChildExit> wait(Nanos limit = {});

  // The end of what it has written to stderr.
  const std::string& errors() const { return errors_; }

  // "ended with status 7", and its last words.
  std::string describe(const os::ChildExit& exit) const;

 private:
  os::Pipe from_check_ = os::make_pipe();
  os::Spawned shell_;
  std::string errors_;
};

class Readiness {
 public:
  // For before the target starts. Throws Error if the port is already taken, or if the check
  // passes already or cannot be run. A container has ports of its own.
  Readiness(const Until& until, const os::Signals& signals, bool has_own_ports);

  // It never waits: a check that is still running is asked about again on the next call.
  // The port is looked for in the network of the process `target`, unless that is 0.
  std::optional<Nanos> time_of_success(int target, uint16_t port);

  // How the check last failed, as a sentence. Empty if it has not, or has passed since.
  const std::string& last_failure() const { return last_failure_; }

 private:
  void try_check_before_launch() const;
  std::optional<Nanos> run_check();

  const Until& until_;
  const os::Signals& signals_;
  std::optional<CheckRun> check_;
  std::string last_failure_;
  Nanos next_try_{};
};

}  // namespace jitprobe::launch
