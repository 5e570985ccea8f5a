#pragma once

#include <functional>
#include <string>
#include <vector>

#include "os/clock.h"
#include "os/environment.h"
#include "support/error.h"

namespace jitprobe::launch {

// The command could not be run. The exit code is the one that a shell would give.
class SpawnError : public Error {
 public:
  SpawnError(const std::string& message, int exit_code) : Error(message), exit_code_(exit_code) {}
  int exit_code() const { return exit_code_; }

 private:
  int exit_code_;
};

struct Spawned {
  int pid;
  Nanos exec_time;
};

// Finds and runs the command as a shell would. `prepare` runs in the child, before exec, and
// shares this process's memory.
Spawned spawn(const std::vector<std::string>& command, const Environment& environment,
              const std::function<void()>& prepare);

}  // namespace jitprobe::launch
