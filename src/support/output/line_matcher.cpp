#include "support/output/line_matcher.h"

#include <algorithm>

#include "support/views.h"

namespace jitprobe {
namespace {

constexpr char escape = '\x1b';

// The size of the escape sequence that `text` starts with (ECMA-48). It ends with its line.
size_t escape_size(std::string_view text) {
  const std::string_view line = first(text, text.find('\n'));
  if (after(line, 1).starts_with(']')) {
    const size_t end = line.find_first_of("\a\x1b", 2);
    return end == std::string_view::npos ? line.size() : end + (line[end] == '\a' ? 1 : 0);
  }
  const bool has_parameters = after(line, 1).starts_with('[');
  size_t size = has_parameters ? 2 : 1;
  while (size < line.size() && line[size] >= ' ' && line[size] < (has_parameters ? '@' : '0'))
    ++size;
  return std::min(size + 1, line.size());
}

std::string without_escapes(std::string_view text) {
  std::string plain;
  for (size_t at = 0; (at = text.find(escape)) != std::string_view::npos;) {
    plain += first(text, at);
    text = after(text, at + escape_size(after(text, at)));
  }
  return plain += text;
}

}  // namespace

bool LineMatcher::matches(std::string_view text) const {
  const size_t unfinished = text.rfind('\n') + 1;
  return pattern_.is_in_lines(first(text, unfinished)) ||
         pattern_.is_in_start_of_line(after(text, unfinished));
}

bool LineMatcher::feed(std::string_view bytes) {
  constexpr size_t longest_line = 8192;
  text_ += bytes;
  // A progress bar ends its lines with a carriage return.
  if (contains(bytes, "\r")) std::ranges::replace(text_, '\r', '\n');
  const bool found = matches(text_) ||
                     (text_.find(escape) != std::string::npos && matches(without_escapes(text_)));
  text_.erase(0,
              std::max(text_.rfind('\n') + 1, text_.size() - std::min(text_.size(), longest_line)));
  return found;
}

}  // namespace jitprobe
