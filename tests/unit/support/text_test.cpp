#include "support/text.h"

#include <gtest/gtest.h>

#include "support/error.h"

namespace jitprobe {
namespace {

using namespace std::chrono_literals;

TEST(Text, PrintableEscapesWhatATerminalActsOn) {
  EXPECT_EQ(printable("a\x1b[0m\n\xff\xc2\x9b"), "a\\x1b[0m\\x0a\\xff\\xc2\\x9b");
  EXPECT_EQ(printable("größe 日本"), "größe 日本");
}

TEST(Text, ShellWordsAreQuotedOnlyWhenTheyMustBe) {
  EXPECT_EQ(shell_word("/a/b-1.so"), "/a/b-1.so");
  EXPECT_EQ(shell_word(""), "''");
  EXPECT_EQ(shell_word("it's $x"), "'it'\\''s $x'");
  EXPECT_EQ(shell_word("a\n'"), "$'a\\x0a\\x27'");
}

TEST(Text, DurationsTakeUnitsAndRefuseNonsense) {
  EXPECT_EQ(parse_duration("1.5"), 1500ms);
  EXPECT_EQ(parse_duration("250ms"), 250ms);
  EXPECT_EQ(parse_duration("2m"), 120s);
  EXPECT_EQ(parse_duration("2sec"), 2s);
  EXPECT_EQ(parse_duration("1m30s"), 90s);
  EXPECT_EQ(parse_duration(" 1 Hour 0 min .5 seconds"), 3600500ms);
  EXPECT_EQ(parse_duration(human_time(125s)), 125s);
  EXPECT_EQ(human_time(24h + 26s), "24 h 0 min");
  EXPECT_EQ(parse_duration(human_time(150min)), 150min);
  for (const char* text :
       {"", "0", "-1s", "inf", "nans", "1e30", "5x", "s", "1m30", "1s1m", "1m-5s", "1:30", "1,5s"})
    EXPECT_THROW(parse_duration(text), Error) << text;
}

TEST(Text, KernelNamesLoseTheirParameters) {
  EXPECT_EQ(demangled("_Z7iterateILi1EEvPf"), "iterate<1>");
  EXPECT_EQ(demangled("plain"), "plain");
}

}  // namespace
}  // namespace jitprobe
