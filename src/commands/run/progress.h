#pragma once

#include <map>
#include <string>

#include "support/time.h"
#include "trace/trace.h"

namespace jitprobe::commands::run {

// Tells a waiting user what the target is doing. It prints whole lines, ever more rarely, because
// redrawing one line would erase what the target writes to the same terminal.
class Progress {
 public:
  void tick(const trace::Trace& trace);

 private:
  bool is_due(const std::string& subject, Nanos spent, Nanos first_line_at);

  Nanos next_look_{};
  std::map<std::string, Nanos> next_line_at_;
};

}  // namespace jitprobe::commands::run
