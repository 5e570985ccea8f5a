#pragma once

#include <memory>
#include <optional>
#include <string>

#include "support/pattern.h"
#include "support/time.h"

namespace jitprobe::launch {

// The end of start-up that the user names.
struct Until {
  enum class Kind : uint8_t {
    last_event,
    first_kernel,
    output,
    range,
    duration,
    exit,
    port,
    check
  };

  Kind kind = Kind::last_event;
  std::string text;
  Nanos duration{};
  std::optional<Pattern> pattern;
  std::string range;
  uint16_t port = 0;
  std::string check;  // A command for the shell.
};

inline constexpr std::string_view kinds_of_until =
    "first-kernel, exit, output:REGEX, nvtx:NAME, port:N, check:COMMAND";

inline constexpr std::string_view kinds_of_until_without_probe =
    "exit, output:REGEX, port:N, check:COMMAND";

// Throws Error.
Until parse_until(const std::string& text);

// For a port that listens before the program has started. Throws Error.
[[noreturn]] void refuse_taken_port(const Until& until);

}  // namespace jitprobe::launch
