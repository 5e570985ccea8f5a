// Whether the program became ready. It is the first thing that a report says.
#pragma once

#include "timeline/startup.h"

namespace jitprobe::analysis {

enum class StartOutcome : uint8_t { ready, unknown, still_starting, failed };

struct Start {
  StartOutcome outcome{};
  StartupEnd end;  // For a start that failed or was stopped, the moment of that.
};

Start judge_start(const Timeline& timeline);

}  // namespace jitprobe::analysis
