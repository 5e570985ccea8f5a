// Adds the critical path up for the reports.
#pragma once

#include "timeline/timeline.h"

namespace jitprobe::analysis {

struct ActivityTotal {
  ActivityKind kind = ActivityKind::unknown;
  Nanos time{};
  std::string where;   // The user's line, or a native function and its file. It may be empty,
  std::string inside;  // as may the function, file, address or program that the time went to.
  uint64_t calls = 0;  // Of the driver.
  uint64_t bytes = 0;
  Stage stage = Stage::none;
  std::string
      awaited;  // "the child nvidia-smi -q", "the thread load()". Empty for the main thread.
};

// The largest first.
using Activities = std::vector<ActivityTotal>;

// They sum to the time between the two moments. Small ones lose their place, and are merged.
Activities sum_activities(const Timeline& timeline, Nanos start, Nanos end);

// What was going on at `time`, and for how long it had been.
std::optional<ActivityTotal> activity_at(const Timeline& timeline, Nanos time);

Nanos time_of(const Activities& activities, ActivityKind kind);

std::string describe_inside(const Timeline& timeline, const Segment& segment);

// Whom the program's main thread waits for meanwhile. Empty if nobody, or if that is unknown.
std::string describe_awaited(const Timeline& timeline, const Segment& segment);

// "waiting for the lock file /x/lock, at serve.py:12"
std::string describe_doing(const ActivityTotal& activity);

}  // namespace jitprobe::analysis
