// What jitprobe asks of an engine, through the same command that the user named.
#pragma once

#include "os/process/signals.h"
#include "os/process/spawn.h"
#include "record/container/command_line.h"

namespace jitprobe::container {

struct Image {
  Arguments entry_point;
  Arguments command;
  uint64_t bytes = 0;
};

struct ContainerState {
  bool is_running = false;
  int pid = 0;  // Of its first process, on the engine's machine.
  int status = 0;
};

class Engine {
 public:
  // `signals` may be null.
  Engine(Arguments caller, const os::Signals* signals)
      : caller_(std::move(caller)), signals_(signals) {}

  Arguments command(const Arguments& words) const;

  // What the command printed. Nothing if it failed, or took longer than the limit. All these throw
  // SpawnError if the engine's program cannot be run.
  std::optional<std::string> ask(const Arguments& words,
                                 Nanos limit = std::chrono::seconds(60)) const;

  // It has no input, and nobody sees its output.
  os::Spawned start_quietly(const Arguments& words, std::optional<int> output = {}) const;

  std::optional<Image> find_image(const std::string& name) const;

  // Empty if no container has that label.
  std::string find_container(const std::string& label) const;

  std::optional<ContainerState> state_of(const std::string& container) const;

 private:
  Arguments caller_;
  const os::Signals* signals_;
};

struct RunningContainer {
  std::string engine;
  int pid = 0;
};

// Asks each engine on PATH for a container of this name or id. Throws Error if it is not of this
// machine.
std::optional<RunningContainer> find_running(const std::string& name);

}  // namespace jitprobe::container
