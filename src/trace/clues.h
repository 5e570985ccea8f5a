// The records of records/clues.h, put together for each process that has nothing better.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "support/intervals.h"
#include "trace/trace.h"

namespace jitprobe::trace {

struct Clues {
  const Setting* setting = nullptr;
  const LoadedFile* compiler = nullptr;  // The driver loads it as its first compile begins.
  std::vector<Interval> busy;            // After that, in order, with short pauses bridged.
  std::vector<const CacheGain*> gains;   // In order.
  Nanos last_seen{};

  // The stretch of `busy` that goes on until about `time`.
  std::optional<Interval> busy_until(Nanos time) const;
};

// By pid, for the processes whose files were followed and whose driver calls no source saw.
std::map<int, Clues> gather_clues(const Trace& trace);

}  // namespace jitprobe::trace
