// Gives functions and stacks their ids, and records each the first time that it is needed.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "trace/encode.h"

namespace jitprobe::sample {

struct StackFrame {
  uint64_t code = 0;
  int line = 0;

  auto operator<=>(const StackFrame&) const = default;
};

// The outermost frame first.
using Stack = std::vector<StackFrame>;

// The lines of a trace that have not been added to it yet.
struct PendingRecords {
  template <class Record>
  void add(const Record& record) {
    trace::encode(lines, record);
  }

  std::string lines;
};

class StackTable {
 public:
  explicit StackTable(PendingRecords& records) : records_(records) {}

  uint64_t code_id(const std::string& file, const std::string& function, const std::string& binary);

  // Zero for an empty stack.
  uint64_t stack_id(const Stack& stack);

  bool is_importing(const Stack& stack) const;

  // Whether a Python stack ends where an idle thread's does: at an event, a queue or a join.
  bool waits_for_event(const Stack& stack) const {
    return !stack.empty() && event_codes_.contains(stack.back().code);
  }

 private:
  PendingRecords& records_;
  std::map<std::array<std::string, 3>, uint64_t> codes_;
  std::set<uint64_t> import_codes_;
  std::set<uint64_t> event_codes_;
  std::map<std::pair<uint64_t, StackFrame>, uint64_t> frames_;  // By their parent's id.
};

}  // namespace jitprobe::sample
