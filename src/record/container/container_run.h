// One run of an engine's command, as the supervisor's target. It has stages, which are commands
// that follow each other: the pull, the container, and a wait for one that is detached. Where
// jitprobe cannot go in, the stage is the user's own command.
#pragma once

#include "record/container/agent_line.h"
#include "record/container/custody.h"
#include "record/container/entrance.h"
#include "record/container/hook_watch.h"
#include "record/launch/spool.h"

namespace jitprobe::container {

struct Stage {
  enum class Kind : uint8_t { pull, run, wait, unchanged };

  Kind kind{};
  Arguments command;
};

class ContainerRun {
 public:
  ContainerRun(CommandLine line, const launch::LaunchPlan& plan, const os::Signals& signals,
               trace::Recording& recording, std::optional<launch::Spool>& spool);
  ContainerRun(const ContainerRun&) = delete;
  ContainerRun& operator=(const ContainerRun&) = delete;
  ~ContainerRun();

  // It asks the engine what it needs to know. Throws SpawnError if there is no such program.
  void read_command();

  // The trace must have its header.
  Stage first_stage(Nanos start);

  // For the stage `wait`, which prints nothing.
  os::Spawned start_waiting() { return engine_.start_quietly({"wait", custody_->id()}); }

  void begin_stage(int pid, Nanos time);

  // Nothing if the run is over. `exit` then says how the program ended.
  std::optional<Stage> end_stage(os::ChildExit& exit, bool may_go_on);

  // Whether the user's command would have ended by now, and left the container running.
  bool is_detached() const;
  bool is_waiting() const { return stage_ == Stage::Kind::wait; }

  // Null if jitprobe does not go in.
  watch::Lookout* lookout() { return agent_ ? &*agent_ : nullptr; }

  // For after each time that the records have been taken.
  void follow();

  // The record of the program's end, whose status the engine has passed on.
  trace::Exit exit_record(const os::ChildExit& exit, Nanos time);

  // A process whose network shows whether the container listens, or 0 until there is one.
  int pid_in_network();
  uint16_t port_to_watch() const;

  // False if there is no container of jitprobe's to stop.
  bool stop(Nanos time_to_clean_up);

  // Says what came before the program, if that is still open, and why nothing was seen.
  void end_startup();

  // Returns whether all was done that could be.
  bool complete(const launch::Completion& completion);

 private:
  Stage enter(const std::optional<Image>& image);
  Stage stay_outside(const Obstacle& obstacle);
  void prepare_entrance();
  AgentSettings agent_settings() const;
  void add_record(const Arguments& launch, const Obstacle& obstacle = {});
  void add_step(trace::SpanKind kind, Nanos end, trace::Text name = {}, uint64_t bytes = 0);
  void end_creation(Nanos end);
  std::optional<bool> revisit(Nanos limit);

  CommandLine line_;
  const launch::LaunchPlan& plan_;
  trace::Recording& recording_;
  std::optional<launch::Spool>& spool_;
  Engine engine_;
  std::optional<Obstacle> obstacle_;
  std::optional<Image> image_;
  Entrance entrance_;
  Arguments program_;
  std::optional<Custody> custody_;
  std::optional<AgentLine> agent_;
  std::optional<HookWatch> hooks_;  // While the container is being created.
  Stage::Kind stage_{};
  Nanos step_start_{};
  int pid_ = 0;
  bool has_succeeded_ = false;
  bool has_tidied_ = false;
};

// An engine's command with the image's default arguments spelt out, so that more can follow them.
Arguments with_explicit_arguments(const Arguments& command);

}  // namespace jitprobe::container
