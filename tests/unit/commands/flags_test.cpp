#include <gtest/gtest.h>

#include "commands/common/command.h"
#include "commands/compare/variants.h"
#include "support/error.h"

namespace jitprobe::commands {
namespace {

TEST(Flags, WordsAfterTheDashesAreNotOptions) {
  Flags flags("usage", "description");
  Arguments command;
  bool is_quiet = false;
  flags.flag("-q", "help", is_quiet);
  flags.command_line(command);
  ASSERT_TRUE(flags.parse({"--", "app", "-q", "--"}));
  EXPECT_FALSE(is_quiet);
  EXPECT_EQ(command, (Arguments{"app", "-q", "--"}));
}

TEST(Flags, AnUnknownOptionIsNoFileName) {
  Flags flags("usage", "description");
  Arguments paths;
  flags.operands(paths);
  EXPECT_THROW(flags.parse({"file", "--typo"}), Error);
}

TEST(Flags, EveryCommandDefinesEachOfItsOptionsOnceAndWithHelp) {
  for (const Command* command : all_commands()) {
    Flags flags(command->usage, command->description);
    const Action action = command->define(flags);
    EXPECT_EQ(find_command(command->name), command);
    for (const Option& option : flags.options()) EXPECT_NE(option.help, "") << option.names;
  }
}

TEST(Variants, ACommaMayBePartOfAValue) {
  const compare::Variant variant = compare::parse_variant("two:CUDA_VISIBLE_DEVICES=0,1,A=b");
  EXPECT_EQ(variant.variables.at("CUDA_VISIBLE_DEVICES"), "0,1");
  EXPECT_EQ(variant.variables.at("A"), "b");
  for (const char* bad : {"A=b", "two:b", "two:CUDA_CACHE_PATH=/x"})
    EXPECT_THROW(compare::parse_variant(bad), Error) << bad;
}

}  // namespace
}  // namespace jitprobe::commands
