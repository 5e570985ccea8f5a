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

  // Whether the user named an end at which the program is still running.
  bool is_before_exit() const { return !text.empty() && kind != Kind::exit; }
};

inline constexpr std::string_view kinds_of_until =
    "first-kernel, exit, output:REGEX, nvtx:NAME, port:N, check:COMMAND";

// Throws Error.
Until parse_until(const std::string& text);

// How long the try of a check before the launch may take. One that takes longer waits for the
// program by itself.
inline constexpr Nanos first_check_limit = std::chrono::seconds(5);

// For a port that listens, or a check that passes, before the program has started. Throws Error.
[[noreturn]] void refuse_early_success(const Until& until);

// `complaint` is the shell's. Throws Error.
[[noreturn]] void refuse_broken_check(const Until& until, const std::string& complaint);

}  // namespace jitprobe::launch
