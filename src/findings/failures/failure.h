// What is known of how a start failed, whether or not any finding has its cause.
#pragma once

#include "findings/outcome.h"

namespace jitprobe::analysis {

struct Failure {
  std::string process;  // These two are empty for the program itself.
  std::string command;
  int status = 0;
  int signal = 0;
  std::string exception;
  std::string where;            // The user's line.
  std::string function;         // "FUNCTION in FILE", of a crash.
  bool is_last_sample = false;  // The two before are where it was last seen, not where it crashed.
  std::vector<std::string> words;  // Only the run that saw them has them.
};

// The process whose failure is the start's, the child whose failure caused that, and so on. Of a
// start that hung, it begins with the last process to meet an error.
std::vector<const Process*> find_failed_processes(const Timeline& timeline);

// By itself, and not because it was told to stop.
bool has_ended_badly(const Timeline& timeline, const Process& process);

// The signal that ended the process, or 0.
int fatal_signal_of(const Timeline& timeline, const Process& process);

// Null unless it came shortly before the process failed or hung.
const trace::ProcessError* last_error_of(const Timeline& timeline, const Process& process);

// Whether the start's last error has nothing to do with the GPU.
bool has_failed_over_other_things(const Timeline& timeline);

// The stack that the thread was last seen with up to `time`. Thread 0 is the main one.
FrameIndex stack_at(const Timeline& timeline, int pid, int thread, Nanos time);

std::optional<Failure> describe_failure(const Timeline& timeline, StartOutcome outcome);

}  // namespace jitprobe::analysis
