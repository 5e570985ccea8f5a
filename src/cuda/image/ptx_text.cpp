#include "cuda/image/ptx_text.h"

#include "cuda/image/layout.h"
#include "support/pattern.h"
#include "support/views.h"

namespace jitprobe::image {

std::string_view next_token(std::string_view& rest) {
  rest = skip_blanks_and_comments(rest);
  const size_t length =
      rest.starts_with('"') ? rest.find('"', 1) + 1 : rest.find_first_of(" \t\r\n(){};,/\"");
  const std::string_view token = first(rest, std::max<size_t>(length, 1));
  rest.remove_prefix(token.size());
  return token;
}

std::string_view function_name(std::string_view rest) {
  int depth = 0;
  for (std::string_view token; !(token = next_token(rest)).empty();) {
    if (token == "(") ++depth;
    if (depth == 0 && !token.starts_with('.')) return token;
    if (token == ")") --depth;
  }
  return {};
}

bool holds_ptx_string(std::string_view file) {
  constexpr std::string_view mark = ".target sm_";
  for (size_t at = 0; (at = find_bytes(file, mark)) != std::string_view::npos;) {
    const std::string_view before = first(file, at);
    file.remove_prefix(at);
    const std::string_view rest = next_field(file, '\0');
    // A compiler has each of these words too, but in strings of their own.
    if (contains(after(before, before.rfind('\0') + 1), ".version") &&
        (contains(rest, ".entry") || contains(rest, ".func")))
      return true;
  }
  return false;
}

}  // namespace jitprobe::image
