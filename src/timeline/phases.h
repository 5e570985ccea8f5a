// The program's NVTX ranges, and what their time went to.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "timeline/category.h"
#include "timeline/timeline.h"

namespace jitprobe::analysis {

// The ranges of one thread that have the same name and the same ranges around them.
struct Phase {
  std::string name;
  std::string domain;
  int pid = 0;
  std::optional<int> thread;  // Nothing for ranges of the whole process.
  size_t depth = 0;
  size_t count = 0;
  Nanos at{};  // Of the first, since exec.
  Nanos time{};
  bool unfinished = false;
  TimeByCategory spent;  // They sum to `time`.
};

// Each is followed by those that it holds.
std::vector<Phase> find_phases(const Timeline& timeline);

}  // namespace jitprobe::analysis
