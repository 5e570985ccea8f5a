#pragma once

#include <functional>
#include <string>
#include <vector>

#include "os/environment.h"
#include "os/process/child.h"
#include "support/error.h"
#include "support/time.h"

namespace jitprobe::os {

// The command could not be run. The exit code is the one that a shell would give.
class SpawnError : public Error {
 public:
  SpawnError(const std::string& message, int exit_code) : Error(message), exit_code_(exit_code) {}
  int exit_code() const { return exit_code_; }

 private:
  int exit_code_;
};

struct Spawned : Child {
  Nanos exec_time;
};

struct SpawnOptions {
  std::optional<int> input;   // The descriptor to be its stdin,
  std::optional<int> output;  // its stdout,
  std::optional<int> errors;  // and its stderr, if that is not the same.
  std::string folder;         // To work in.
  ChildTies ties;
  std::function<void()> before_exec;  // Runs in the child, and may share this process's memory.
  // An exec hangs with the mount of its file. After this long, the child is returned as it is.
  std::optional<Nanos> exec_limit;
};

// Finds and runs the command as a shell would.
Spawned spawn(const std::vector<std::string>& command, const Environment& environment,
              const SpawnOptions& options);

// Runs the command to its end, and returns what it printed.
std::string output_of(const std::vector<std::string>& command,
                      const Environment& environment = Environment::inherited());

bool shares_process_group(int pid);
int own_pid();
int parent_pid();

// Makes this process the first that the kernel kills when memory runs out.
void volunteer_for_oom_kill();

}  // namespace jitprobe::os
