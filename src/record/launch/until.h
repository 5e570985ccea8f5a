#pragma once

#include <memory>
#include <optional>
#include <string>

#include "support/pattern.h"
#include "support/time.h"

namespace jitprobe::launch {

// The end of start-up that the user names.
struct Until {
  enum class Kind : uint8_t { last_event, first_kernel, output, range, duration };

  Kind kind = Kind::last_event;
  std::string text;
  Nanos duration{};
  std::optional<Pattern> pattern;
  std::string range;
};

// Throws Error.
Until parse_until(const std::string& text);

}  // namespace jitprobe::launch
