#include "launch/until.h"

#include "support/error.h"
#include "support/text.h"
#include "support/views.h"
#include "trace/records.h"

namespace jitprobe::launch {

Pattern::Pattern(const std::string& expression) {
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

bool Pattern::is_found_in(std::string_view line) const {
  regmatch_t range{0, static_cast<regoff_t>(line.size())};
  return regexec(compiled_.get(), std::string(line).c_str(), 1, &range, REG_STARTEND) == 0;
}

Until parse_until(const std::string& text) {
  std::string_view rest = text;
  if (text == "first-kernel") return {Until::Kind::first_kernel, text};
  if (consume(rest, "output:")) return {Until::Kind::output, text, {}, Pattern(std::string(rest))};
  if (consume(rest, "nvtx:")) {
    if (rest.empty() || rest.size() >= trace::longest_range_name)
      throw Error(
          format("nvtx: needs a name of 1 to {} bytes after it", trace::longest_range_name - 1));
    return {.kind = Until::Kind::range, .text = text, .range = std::string(rest)};
  }
  if (!consume_number<double>(rest)) {
    throw Error(format(
        "'{}' is none of first-kernel, output:REGEX, nvtx:NAME and a duration such as 30s", text));
  }
  return {Until::Kind::duration, text, parse_duration(text)};
}

}  // namespace jitprobe::launch
