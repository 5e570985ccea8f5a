#include "support/output/line_matcher.h"

#include <gtest/gtest.h>

#include <optional>
#include <random>

#include "support/error.h"
#include "support/text.h"

namespace jitprobe {
namespace {

std::string random_text(std::mt19937& random, const std::vector<std::string>& parts, size_t most) {
  std::string text;
  for (size_t left = 1 + random() % most; left > 0; --left) text += parts[random() % parts.size()];
  return text;
}

bool some_line_matches(const std::string& expression, const std::string& text) {
  regex_t regex{};
  regcomp(&regex, expression.c_str(), REG_EXTENDED | REG_NOSUB);
  bool found = false;
  for (const std::string& line : split(text, '\n'))
    found = found || (!line.empty() && regexec(&regex, line.c_str(), 0, nullptr, 0) == 0);
  regfree(&regex);
  return found;
}

TEST(LineMatcher, AgreesWithRegexecOnWholeLinesHoweverTheStreamIsCut) {
  std::mt19937 random(1);
  int matches = 0;
  for (int round = 0; round < 5000; ++round) {
    const std::string expression = random_text(
        random,
        {"a", "b", "ab", " ", "^", "$", ".", "*", "+", "?", "|", "(ab)", "[ab]", "{0,2}", "\\."},
        5);
    std::optional<Pattern> pattern;
    try {
      pattern.emplace(expression);
    } catch (const Error&) {
      continue;
    }
    const std::string text = random_text(random, {"a", "b", "c", ".", " ", "\n"}, 16);
    LineMatcher matcher(*pattern);
    bool found = false;
    for (size_t at = 0, size = 0; at < text.size(); at += size)
      found = matcher.feed(text.substr(at, size = 1 + random() % 4)) || found;
    found = matcher.finish() || found;
    ASSERT_EQ(found, some_line_matches(expression, text)) << expression << " in " << text;
    matches += found ? 1 : 0;
  }
  EXPECT_GT(matches, 500);
}

TEST(LineMatcher, SeesThroughColoursTitlesAndLinks) {
  const Pattern pattern("^ready on 80$");
  for (const char* line : {"\x1b[38;5;2mready\x1b(B\x1b[m on 80\n", "\x1b]0;title\aready on 80\n",
                           "ready on \x1b]8;;http://a\x1b\\80\x1b]8;;\x1b\\\n"})
    EXPECT_TRUE(LineMatcher(pattern).feed(line)) << line;
}

}  // namespace
}  // namespace jitprobe
