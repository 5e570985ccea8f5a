// A program and all that it starts, held in a job object.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "os/windows/process/command_line.h"
#include "support/time.h"

namespace jitprobe::os {

struct JobOptions {
  std::optional<std::array<int, 2>> output;  // For its stdout and stderr, if not jitprobe's own.
  // Nobody sees it. So it gets no stdin and shows no error dialog, and it ends with the job or with
  // jitprobe, even if that is killed.
  bool is_unattended = false;
};

struct LoadedModule {
  int pid = 0;
  std::string path;  // A process's first is its program.
};

class Job {
 public:
  // Throws SpawnError.
  Job(const CommandLine& command, const Environment& environment, const JobOptions& options);
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  ~Job();

  // Kills what is left, and waits for it to let go of its files.
  void kill();

  int pid() const { return pid_; }

  Nanos start_time() const { return start_time_; }

  // The program's exit code; nothing if it is still running after `limit`.
  std::optional<uint32_t> wait(Nanos limit);

  std::vector<int> running_pids() const;

  // The programs and DLLs that have appeared in any of its processes since the last call.
  std::vector<LoadedModule> take_new_modules();

 private:
  struct Handles;
  std::unique_ptr<Handles> handles_;
  Nanos start_time_{};
  int pid_ = 0;
  bool is_unattended_;
};

}  // namespace jitprobe::os
