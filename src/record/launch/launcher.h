// record/ runs beside the target and gives a trace. launch/ starts the target and watches it from
// outside. collect/ adds, after the run, what would be too slow or too risky to find out inside it.
//
// This is what the commands see of a run, on either system.
#pragma once

#include <functional>
#include <memory>

#include "os/descriptor.h"
#include "record/launch/completion.h"
#include "record/launch/plan.h"
#include "trace/recording.h"

namespace jitprobe::launch {

struct Ending {
  int status = 0;
  int signal = 0;
  int interrupted_by = 0;  // A signal to jitprobe that asks it to end.
  bool timed_out = false;
  bool stopped = false;   // By jitprobe, at the end of start-up.
  bool is_stuck = false;  // It outlived SIGKILL, inside the kernel, and jitprobe waits no longer.
  std::vector<Nanos> requests;  // How long each took that succeeded.
  std::string request_failure;
  int output_error = 0;  // The errno that kept jitprobe from passing the target's output on.
};

class Run {
 public:
  virtual ~Run() = default;

  // Records until the target has ended, or has reached the plan's `until` and is left running.
  // Calls `on_tick` many times a second.
  virtual void record(const std::function<void()>& on_tick) = 0;

  // Returns the record that the trace so far must end with. While the target runs on, so does the
  // recording, and this can be called again.
  virtual trace::Close close_trace() = 0;

  // Adds what the program's files say, after `close_trace`. Returns whether all could be read.
  virtual bool complete(Completion::Extent extent) = 0;

  virtual Ending wait() = 0;

  // Kills at once whatever is left of the target and its children.
  virtual void kill_tree() = 0;

  virtual bool has_ended() const = 0;
  virtual const Ending& ending() const = 0;

  // Why `--until check:` has not passed. Empty if it has, or was not asked for.
  virtual const std::string& check_failure() const = 0;
};

// While one lives, Ctrl-C ends the program that is being run, and not jitprobe.
class Launcher {
 public:
  virtual ~Launcher() = default;

  // For between runs: the signal that has come to ask jitprobe to end, or 0.
  virtual int take_interruption() = 0;

  // Throws SpawnError if the command cannot be run. The plan and the recording must outlive it.
  virtual std::unique_ptr<Run> start(const LaunchPlan& plan, trace::Recording& recording) = 0;
};

std::unique_ptr<Launcher> make_launcher();

// Ends jitprobe as that signal ends a program.
[[noreturn]] void end_by_signal(int signal);

// The plan's `output_to`, which is not open if it names none. Throws Error.
os::Descriptor open_output(const LaunchPlan& plan);

// The first record of the plan's trace, for a target that was started at `start`.
void add_header(trace::Recording& recording, const LaunchPlan& plan, Nanos start,
                trace::SourceChoice sources, bool output_is_buffered);

}  // namespace jitprobe::launch
