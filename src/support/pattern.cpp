#include "support/pattern.h"

#include <cstring>

#include "support/error.h"
#include "support/text.h"
#include "support/views.h"

namespace jitprobe {
namespace {

// The longest run of plain characters that every match must hold. Searching for that is some
// hundred times as fast as regexec. It gives up at the first construct that it cannot judge.
std::string required_text(std::string_view expression) {
  if (contains(expression, "|")) return "";
  if (const size_t hard = expression.find_first_of("([{\\"); hard != std::string_view::npos)
    expression = first(expression, hard + 1);
  std::string_view longest;
  while (!expression.empty()) {
    const size_t end = std::min(expression.find_first_of("^$.*+?([{\\"), expression.size());
    // These make the character before them optional; "+" may stand before one of them.
    const bool is_repeated = after(expression, end).find_first_of("*?{+") == 0;
    const std::string_view run = first(expression, is_repeated && end > 0 ? end - 1 : end);
    if (run.size() > longest.size()) longest = run;
    expression = after(expression, end + 1);
  }
  return std::string(longest);
}

}  // namespace

Pattern::Pattern(const std::string& expression) : required_(required_text(expression)) {
  if (expression.empty()) throw Error("output: needs a regular expression after it");
  for (size_t at = 0; (at = expression.find('\\', at)) != std::string::npos; at += 2) {
    // It would silently match the letter.
    if (after(expression, at).starts_with("\\d"))
      throw Error("POSIX regular expressions have no \\d; write [0-9]");
  }
  auto compiled = std::make_unique<regex_t>();
  if (const int error = regcomp(compiled.get(), expression.c_str(), REG_EXTENDED | REG_NOSUB)) {
    std::array<char, 256> message{};
    regerror(error, compiled.get(), message.data(), message.size());
    throw Error(
        format("'{}' is not a POSIX extended regular expression: {}", expression, message.data()));
  }
  compiled_.reset(compiled.release(), [](regex_t* regex) {
    regfree(regex);
    delete regex;
  });
}

bool Pattern::is_found_in(std::string_view line, int flags) const {
  regmatch_t range{0, static_cast<regoff_t>(line.size())};
  return !line.empty() &&
         regexec(compiled_.get(), std::string(line).c_str(), 1, &range, REG_STARTEND | flags) == 0;
}

bool Pattern::is_in_lines(std::string_view lines) const {
  while (!lines.empty()) {
    const auto* hit = static_cast<const char*>(
        memmem(lines.data(), lines.size(), required_.data(), required_.size()));
    if (hit == nullptr) return false;
    lines = after(lines, first(lines, static_cast<size_t>(hit - lines.data())).rfind('\n') + 1);
    if (is_found_in(next_field(lines, '\n'), 0)) return true;
  }
  return false;
}

bool Pattern::is_in_start_of_line(std::string_view start) const {
  // A letter may follow, and then the line has no end of a word there.
  return contains(start, required_) && is_found_in(start, REG_NOTEOL) &&
         is_found_in(std::string(start) + 'a', REG_NOTEOL);
}

}  // namespace jitprobe
