// The critical path as steps in their order, each in one process.
#pragma once

#include "timeline/activities/totals.h"

namespace jitprobe::analysis {

struct Step {
  std::string process;  // By its role.
  std::string name;     // A known place, "imports", or else the function that held it.
  Nanos at{};           // Since exec.
  Nanos time{};
  Activities activities;
};

// They follow each other without a gap, from the exec to `end`. None without samples.
std::vector<Step> find_steps(const Timeline& timeline, Nanos end);

}  // namespace jitprobe::analysis
