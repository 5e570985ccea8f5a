#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <utility>

#include "record/watch/awaited_records.h"
#include "trace/trace.h"

namespace jitprobe::watch {

// The little that supervising needs to know from a trace as it grows.
class RecordWatch {
 public:
  explicit RecordWatch(std::string awaited_range) : awaited_(std::move(awaited_range)) {}

  void catch_up(const trace::Trace& trace);

  std::optional<Nanos> first_kernel() const { return awaited_.first_kernel(); }
  std::optional<Nanos> awaited_range_end() const { return awaited_.range_end(); }

  // The processes that have announced themselves since the last call, by outer pid.
  std::set<int> take_new_processes() { return std::exchange(new_processes_, {}); }

  // The pid by which jitprobe knows the process that has `key` in the trace, unless it is gone.
  std::optional<int> outer_pid(int key) const;

  // What stands for each process in the trace, with its outer pid: those that were under a debugger
  // when they started the driver, or all.
  std::map<int, int> debugged_processes(bool takes_all) const;

  // The processes that are inside a span. If one dies, only jitprobe can record when.
  std::set<int> busy_processes(const trace::Trace& trace) const;

  // The processes whose records show that they loaded the driver, by outer pid.
  const std::set<int>& driver_users() const { return driver_users_; }

 private:
  AwaitedRecords awaited_;
  std::set<int> new_processes_;
  std::set<int> driver_users_;
  std::set<int> keys_;
  std::set<int> exited_keys_;
  std::set<int> debugged_keys_;
  std::map<int, std::optional<int>> outer_pids_;  // For those in pid namespaces of their own.
  size_t records_seen_ = 0;
};

}  // namespace jitprobe::watch
