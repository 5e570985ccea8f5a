#pragma once

#include <optional>
#include <string>
#include <vector>

#include "trace/trace.h"

namespace jitprobe::watch {

// Finds, in a trace as it grows, the two kinds of record that can end a start.
class AwaitedRecords {
 public:
  explicit AwaitedRecords(std::string range) : range_(std::move(range)) {}

  void catch_up(const trace::Trace& trace);

  std::optional<Nanos> first_kernel() const { return first_kernel_; }
  std::optional<Nanos> range_end() const { return range_end_; }

 private:
  std::string range_;
  size_t records_seen_ = 0;
  std::vector<const trace::Span*> open_launches_;
  std::vector<const trace::Range*> open_ranges_;
  std::optional<Nanos> first_kernel_;
  std::optional<Nanos> range_end_;
};

}  // namespace jitprobe::watch
