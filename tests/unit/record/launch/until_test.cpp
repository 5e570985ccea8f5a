#include "record/launch/until.h"

#include <gtest/gtest.h>

#include "support/error.h"
#include "support/text.h"
#include "support/views.h"
#include "trace/records.h"

namespace jitprobe::launch {
namespace {

using namespace std::chrono_literals;

TEST(ParseUntil, EachKindKeepsItsOperand) {
  EXPECT_EQ(parse_until("first-kernel").kind, Until::Kind::first_kernel);
  EXPECT_EQ(parse_until("exit").kind, Until::Kind::exit);
  EXPECT_EQ(parse_until("port: 65535").port, 65535);
  EXPECT_EQ(parse_until("nvtx:load:weights").range, "load:weights");
  EXPECT_EQ(parse_until("1m30s").duration, 90s);
  const Pattern pattern = parse_until("output:^ready [0-9]+").pattern.value();
  EXPECT_TRUE(pattern.is_in_lines("loading\nready 80\n"));
  EXPECT_FALSE(pattern.is_in_lines("not ready 80\n"));
}

TEST(ParseUntil, AMissingOrImpossibleOperandIsAnError) {
  for (const char* text : {"", "ready", "port:", "port:0", "port:65536", "port:80x",
                           "check: ", "nvtx:", "output:(", "3 weeks"})
    EXPECT_THROW(parse_until(text), Error) << text;
}

TEST(ParseUntil, ARangesNameMustBeShorterThanThoseThatTheProbeCuts) {
  const std::string name(trace::longest_range_name - 1, 'a');
  EXPECT_EQ(parse_until("nvtx:" + name).range, name);
  EXPECT_THROW(parse_until("nvtx:a" + name), Error);
}

TEST(ParseUntil, ACheckRunsWithItsTokenButIsRecordedWithout) {
  const Until until = parse_until("check:probe --token=hunter2hunter2");
  EXPECT_EQ(until.check, "probe --token=hunter2hunter2");
  EXPECT_TRUE(until.text.starts_with("check:probe --token="));
  EXPECT_FALSE(contains(until.text, "hunter2"));
}

}  // namespace
}  // namespace jitprobe::launch
