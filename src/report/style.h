#pragma once

#include <string>
#include <string_view>

namespace jitprobe::report {

// Emphasis for a terminal. The text must already be printable.
struct Style {
  bool color = false;

  std::string paint(std::string_view code, std::string_view text) const {
    if (!color || text.empty()) return std::string(text);
    return "\x1b[" + std::string(code) + "m" + std::string(text) + "\x1b[0m";
  }
  std::string bold(std::string_view text) const { return paint("1", text); }
  std::string dim(std::string_view text) const { return paint("2", text); }
  std::string accent(std::string_view text) const { return paint("36", text); }
  std::string warning(std::string_view text) const { return paint("1;33", text); }
};

}  // namespace jitprobe::report
