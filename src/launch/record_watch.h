#pragma once

#include <map>
#include <optional>
#include <set>
#include <tuple>

#include "trace/trace.h"

namespace jitprobe::launch {

// The little that supervising needs to know from a trace as it grows.
class RecordWatch {
 public:
  void catch_up(const trace::Trace& trace);

  std::optional<Nanos> first_kernel() const { return first_kernel_; }

  // The processes that are inside a span. If one dies, only jitprobe can record when.
  std::set<int> busy_processes() const;

 private:
  void note_end(trace::Activity activity, const trace::Outcome& outcome);
  void forget(int pid);

  size_t records_seen_ = 0;
  std::map<std::tuple<int, trace::Source, uint64_t>, trace::Activity> open_spans_;
  std::optional<Nanos> first_kernel_;
};

}  // namespace jitprobe::launch
