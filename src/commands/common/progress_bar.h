#pragma once

#include <string_view>

#include "os/clock.h"
#include "support/time.h"

namespace jitprobe::commands {

// One redrawn line on a terminal, which is erased at the end. In a log, a line now and then.
class ProgressBar {
 public:
  explicit ProgressBar(bool is_quiet) : is_quiet_(is_quiet) {}
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  void show(uint64_t done, uint64_t total, std::string_view label);

 private:
  bool is_quiet_;
  bool is_drawn_ = false;
  Nanos last_line_ = os::now();
};

}  // namespace jitprobe::commands
