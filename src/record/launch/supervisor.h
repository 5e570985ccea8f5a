// Runs one target under the probe on Linux: starts it, moves its records into the trace, passes
// signals on, and ends it when told to.
#pragma once

#include <functional>
#include <optional>

#include "os/process/process_tree.h"
#include "os/process/signals.h"
#include "os/terminal/output_relay.h"
#include "record/container/container_run.h"
#include "record/launch/completion.h"
#include "record/launch/launcher.h"
#include "record/launch/plan.h"
#include "record/launch/readiness.h"
#include "record/launch/spool.h"
#include "record/watch/local_lookout.h"
#include "trace/recording.h"

namespace jitprobe::launch {

class Supervisor final : public Run {
 public:
  // Throws SpawnError if the command cannot be run.
  Supervisor(const LaunchPlan& plan, os::Signals& signals, trace::Recording& recording);

  void record(const std::function<void()>& on_tick) override;
  trace::Close close_trace() override;
  bool complete(Completion::Extent extent) override;
  Ending wait() override;
  void kill_tree() override { end_process_tree({}); }
  bool has_ended() const override { return target_has_ended_ || ending_.is_stuck || is_let_go_; }
  const Ending& ending() const override { return ending_; }
  const std::string& check_failure() const override { return check_failure_; }

 private:
  void start_program();
  void start_container(container::CommandLine line);
  void start_stage(const container::Stage& stage);
  void spawn(const std::vector<std::string>& words, const os::Environment& environment,
             bool is_preparation = false);
  void add_header(trace::SourceChoice sources);
  watch::Lookout* lookout();

  // How long to wait for something that may hang, without overrunning the plan's time-out by much.
  Nanos patience() const;

  void step();
  void enforce_timeout();
  void pass_signals_on();
  void take_records();
  void end_sampling(bool goes_on_slowly);
  void reap();
  void let_go();
  void watch_briefly();
  void send_request();
  void drain_output();
  void add_processes_left_running();
  std::optional<Nanos> until_time();
  void end_process_tree(Nanos time_to_clean_up);
  void mark(Nanos time, trace::Cause cause, std::string_view detail);

  const LaunchPlan& plan_;
  os::Signals& signals_;
  trace::Recording& recording_;
  std::optional<Spool> spool_;
  os::Descriptor output_;
  std::optional<os::OutputRelay> relay_;
  watch::RecordWatch watch_;
  std::optional<watch::LocalLookout> own_lookout_;
  std::optional<container::ContainerRun> container_;
  std::optional<Readiness> readiness_;
  std::string check_failure_;
  std::vector<std::string> written_files_;  // The trace does not hold these.
  std::optional<os::Spawned> target_;       // For a container, that is its engine's command.
  std::optional<os::ProcessTree> tree_;
  std::string marker_;  // The end of a variable that all the target's processes have.
  int pid_ = 0;
  int key_ = 0;  // The target's key in the trace (trace/process_key.h).
  Nanos start_{};
  uint64_t oom_kills_at_start_ = 0;
  std::optional<Nanos> clean_exit_time_;
  bool is_starting_ = true;
  bool is_being_ended_ = false;
  bool is_let_go_ = false;  // It is a detached container, and has started.
  bool target_has_ended_ = false;
  Ending ending_;
};

}  // namespace jitprobe::launch
