// What to run, and how.
#pragma once

#include <optional>

#include "os/environment.h"
#include "record/launch/probe_setup.h"
#include "record/launch/until.h"
#include "support/text.h"

namespace jitprobe::launch {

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

  // The command for traces and reports.
  std::vector<std::string> shown_command() const {
    return keeps_secrets ? command : masked_command(command);
  }
};

}  // namespace jitprobe::launch
