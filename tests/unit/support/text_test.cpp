#include "support/text.h"

#include <gtest/gtest.h>

#include "cuda/variables/driver_settings.h"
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
  for (const char* text : {"", "0", "-1s", "inf", "1e30", "5x", "s"})
    EXPECT_THROW(parse_duration(text), Error) << text;
}

TEST(Text, KernelNamesLoseTheirParameters) {
  EXPECT_EQ(demangled("_Z7iterateILi1EEvPf"), "iterate<1>");
  EXPECT_EQ(demangled("plain"), "plain");
}

DriverSettings settings_of(const std::vector<std::string_view>& variables) {
  return read_driver_settings(variables);
}

TEST(DriverSettings, ASwitchIsOnOnlyAtOne) {
  EXPECT_EQ(settings_of({"CUDA_CACHE_DISABLE=01"}).disable_cache, "CUDA_CACHE_DISABLE");
  EXPECT_EQ(settings_of({"CUDA_CACHE_DISABLE=2"}).disable_cache, "");
  EXPECT_EQ(settings_of({"CUDA_CACHE_DISABLE=true"}).disable_cache, "");
}

TEST(DriverSettings, ThePtxNameOverridesTheShortOne) {
  EXPECT_EQ(settings_of({"CUDA_FORCE_JIT=1"}).force_jit, "CUDA_FORCE_JIT");
  EXPECT_EQ(settings_of({"CUDA_FORCE_JIT=1", "CUDA_FORCE_PTX_JIT=0"}).force_jit, "");
}

TEST(DriverSettings, TheCacheLimitHasNoUnits) {
  EXPECT_EQ(settings_of({"CUDA_CACHE_MAXSIZE=4G"}).cache_limit, 4U);
  EXPECT_EQ(settings_of({"CUDA_CACHE_MAXSIZE=-1"}).cache_limit, largest_cache_limit);
}

}  // namespace
}  // namespace jitprobe
