// A start laid out in time, for the page's timeline and for Perfetto.
#pragma once

#include <string>
#include <vector>

#include "support/time.h"
#include "trace/trace.h"

namespace jitprobe::render {

struct ChartEvent {
  Nanos at{};  // Since exec.
  Nanos time{};
  size_t depth = 0;
  std::string_view category;  // An activity's kind, "program" or "nvtx".
  std::string name;
  std::string detail;
};

// Its events are in order of time, and one that overlaps another lies within it.
struct Lane {
  std::string process;
  std::string name;
  std::vector<ChartEvent> events;
  bool repeats_others = false;  // Its events are those of the other lanes again.
};

struct Chart {
  Nanos startup{};
  std::string_view ending;  // What happened at that time.
  bool is_unfinished = false;
  // The first is the whole start in one row. Those of a process follow each other.
  std::vector<Lane> lanes;
  // The sampled stacks, with equal callers merged. An event's `at` is only its place in the row.
  Lane flame;
  std::string_view why_no_flame;
};

// `name` tells the chart from others, and stands before the names of its processes.
Chart chart_of(const trace::Trace& trace, std::string_view name = {});

}  // namespace jitprobe::render
