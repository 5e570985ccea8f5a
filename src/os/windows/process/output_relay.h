// Passes a program's stdout and stderr on through pipes, to find a line in them.
#pragma once

#include <array>
#include <optional>

#include "os/descriptor.h"
#include "support/output/line_matcher.h"

namespace jitprobe::os {

class PipeRelay {
 public:
  // Throws Error.
  PipeRelay(const Pattern& pattern, std::array<int, 2> destinations);

  // For the program's stdout and stderr.
  std::array<int, 2> write_ends() const;

  // Passes on what has come, and never waits for more.
  void pump(bool is_last);

  bool has_matched() const { return has_matched_; }

  // The errno that kept it from passing something on, or 0.
  int write_error() const { return write_error_; }

 private:
  struct Stream {
    Pipe pipe;
    int destination;
    LineMatcher matcher;
  };

  std::array<Stream, 2> streams_;
  bool has_matched_ = false;
  int write_error_ = 0;
};

}  // namespace jitprobe::os
