// What to run, and how.
#pragma once

#include <optional>

#include "os/environment.h"
#include "record/launch/probe_setup.h"
#include "record/launch/until.h"
#include "support/text.h"

namespace jitprobe::launch {

// A start of a container that only looks around, and does not run its program.
struct Survey {
  bool is_wanted = false;
  std::vector<std::string>
      files;  // To look for. With none, it fetches the variables and the cache.
};

// What `compare` knows of the container that the command starts. Each such container is removed.
struct KnownContainer {
  os::Environment environment;  // As the program has it. The plan's is what it is to have instead.
  std::string work_folder;      // It is mounted under the same path.
  Survey survey;
};

struct LaunchPlan {
  std::vector<std::string> command;
  os::Environment environment = os::Environment::inherited();
  std::optional<Nanos> timeout;
  Until until;
  bool stop_at_until = false;
  std::string request;  // A shell command, which runs twice when `until` has come.
  std::string debugger;
  std::string output_to;  // If set, this file gets stdout and stderr, and there is no stdin.
  Sources sources = Sources::loader_or_cupti;
  bool keeps_secrets = false;
  bool records_crash_stack = false;
  bool skips_samples = false;
  std::vector<std::string> options;  // For the header of the trace.
  std::optional<KnownContainer> container;

  ProbeChoice probe() const { return {sources, records_crash_stack, until.range}; }

  // The command for traces and reports.
  std::vector<std::string> shown_command() const {
    return keeps_secrets ? command : masked_command(command);
  }
};

}  // namespace jitprobe::launch
