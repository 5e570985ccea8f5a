// Records NVTX ranges, sparing those that a program opens in its hot loop.
//
// The first few ranges of each name are written as they start, so that they show in a start that
// hangs. Later ones are written at their end, if they were slow, up to a limit.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "trace/records.h"

namespace jitprobe::probe {

using trace::longest_range_name;

struct OpenRange {
  Nanos start;
  uint64_t id;         // Zero if its start was not recorded.
  const char* domain;  // Null for the default one. Never freed.
  bool on_thread;
  size_t name_size;
  std::array<char, longest_range_name> name;
};

// False if there is no trace to record to.
bool start_recording_ranges();

void begin_range(OpenRange& range, const char* domain, std::string_view name, bool on_thread);
void end_range(const OpenRange& range);
void record_mark(const char* domain, std::string_view name);

// Says once in the trace that a range was left out for a limit.
void note_range_lost();

}  // namespace jitprobe::probe
