// Passes the target's stdout and stderr on unchanged, and tells when a line matches.
//
// A stream that was a terminal stays one, so the target's buffering and colours are as they were.
// The relay is a process of its own: a slow reader cannot hold up time-outs, and children that
// outlive jitprobe keep their output.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "launch/until.h"
#include "support/descriptor.h"

namespace jitprobe::launch {

class OutputRelay {
 public:
  // `prepare` runs in the relay, and may point its stdout and stderr elsewhere.
  OutputRelay(const Pattern& pattern, const std::function<void()>& prepare);

  // For the target, between fork and exec.
  void redirect() const;

  // For jitprobe, once the target holds its ends.
  void release_target_ends();

  // When the first matching line came.
  std::optional<Nanos> match_time();

  // Waits until all that was written so far has been passed on.
  void drain();

  struct Stream {
    Descriptor source;
    Descriptor target_end;
    std::vector<int> replaces;  // The first is where its output goes.
  };

 private:
  std::vector<Stream> streams_;
  Descriptor news_;
  Descriptor drain_request_;
  std::optional<Nanos> match_time_;
};

}  // namespace jitprobe::launch
