#pragma once

#include <regex.h>

#include <memory>
#include <optional>
#include <string>

#include "support/clock.h"

namespace jitprobe::launch {

// A POSIX extended regular expression.
class Pattern {
 public:
  explicit Pattern(const std::string& expression);

  bool is_found_in(std::string_view line) const;

 private:
  std::shared_ptr<regex_t> compiled_;
};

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
