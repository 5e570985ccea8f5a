// One place where the target's output goes, and the way in which jitprobe reads along.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "os/terminal/terminal_proxy.h"
#include "support/output/line_matcher.h"
#include "support/pattern.h"

namespace jitprobe::os {

class OutputStream {
 public:
  // `replaces` are the target's descriptors that lead to `destination`.
  OutputStream(int destination, std::vector<int> replaces, const Pattern& pattern);

  // For the target, between fork and exec.
  void redirect() const;

  // The rest is for the relay.
  void close_target_end() { target_end_.reset(); }
  int destination() const { return destination_; }
  int source() const { return source_.get(); }

  // Whether it has to be looked at from time to time, and whether poll tells of new output.
  bool needs_ticks() const { return source_.is_open() && (is_file_ || terminal_); }
  bool can_be_polled() const { return !is_file_; }

  // Whether the target's output depends on the relay.
  bool is_relayed() const { return source_.is_open() && !is_file_; }

  // Takes one piece of output, and returns whether more may be waiting.
  bool advance();

  void end_line() { has_matched = has_matched || matcher_.finish(); }

  bool has_matched = false;  // Once it is set, lines are no longer looked at.
  int write_error = 0;

 private:
  bool follow_file();
  void pass_on(std::string_view bytes);

  int destination_;
  std::vector<int> replaces_;
  LineMatcher matcher_;
  Descriptor source_;
  Descriptor target_end_;
  std::optional<TerminalProxy> terminal_;
  bool is_file_ = false;
  bool can_splice_ = true;
  std::string buffer_;
};

}  // namespace jitprobe::os
