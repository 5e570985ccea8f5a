// The one container that a run starts, and its shared folder.
//
// The agent dies with the container's first process. So jitprobe starts the container once more, to
// have the trace completed from its files, and only then does what `--rm` asked for. A guardian
// process does that if jitprobe is killed, or ends before the container.
#pragma once

#include "record/container/engine.h"

namespace jitprobe::container {

class Custody {
 public:
  enum class Removal : uint8_t {
    never,  // The folder then stays too, empty, since a later start mounts it again.
    by_engine,
    when_ended,
    by_force,
  };

  // Throws Error.
  Custody(const CommandLine& line, const Engine& engine, const std::string& store, Removal removal);
  Custody(const Custody&) = delete;
  Custody& operator=(const Custody&) = delete;
  ~Custody();

  const std::string& folder() const { return folder_; }

  // For the container to carry. No other has it, so no other is ever stopped or removed.
  const std::string& label() const { return label_; }

  // For when the engine's command that creates it has been started as `client`.
  void begin(int client);

  // Empty if there is no container yet, or none any more.
  const std::string& id();

  // False if there is none.
  bool stop(Nanos time_to_clean_up);

  // For a container that never started, whose name the user's own command is about to take.
  void discard() { removal_ = Removal::by_force; }

 private:
  // False if the container is still running and has to be removed later.
  bool clear_away(const Engine& engine, bool may_wait);
  void guard(int client, const os::Descriptor& from_jitprobe);

  const CommandLine& line_;
  const Engine& engine_;
  Removal removal_;
  std::string folder_;
  std::string label_;
  std::string id_;
  os::Descriptor to_guardian_;
};

}  // namespace jitprobe::container
