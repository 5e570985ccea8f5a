// Looks for a line that matches, in a stream that comes in pieces.
#pragma once

#include <string>

#include "support/pattern.h"

namespace jitprobe {

class LineMatcher {
 public:
  explicit LineMatcher(const Pattern& pattern) : pattern_(pattern) {}

  // Whether a line matches so far, with or without its colours. A line that has not ended counts
  // only if no more of it could undo the match, so that a prompt can match but `^ready$` waits.
  bool feed(std::string_view bytes);

  // For the end of the stream, which ends its last line.
  bool finish() { return feed("\n"); }

 private:
  bool matches(std::string_view text) const;

  const Pattern& pattern_;
  std::string text_;  // Between calls, the line that has not ended.
};

}  // namespace jitprobe
