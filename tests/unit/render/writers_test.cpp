#include <gtest/gtest.h>

#include "findings/finding.h"
#include "render/document.h"
#include "render/html.h"
#include "render/markdown.h"
#include "render/text.h"
#include "support/views.h"

namespace jitprobe::render {
namespace {

using namespace std::chrono_literals;

Document with_table(Row row) {
  Table table{"name", number_column("size")};
  table.rows = {std::move(row), {"abcdef", "100"}};
  return {{"", {table}}};
}

TEST(Text, WideAndCombiningCharactersKeepTheColumnsStraight) {
  EXPECT_EQ(to_text(with_table({"模型e\u0301", "7"}), false),
            "  name    size\n  模型e\u0301      7\n  abcdef   100\n");
}

TEST(Text, ControlCodesAreShownAndNotSent) {
  EXPECT_TRUE(contains(to_text(with_table({"\x1b[2J"}), false), "\\x1b[2J"));
}

TEST(Html, OnlyACellsTypeMakesItAWarning) {
  EXPECT_TRUE(
      contains(to_html(with_table({warning_cell("bad")}), {}), R"(<td class="warning">bad)"));
  EXPECT_TRUE(contains(to_html(with_table({"FAILS: x"}), {}), R"(<td class="">FAILS: x)"));
}

TEST(Html, TextStaysText) {
  EXPECT_TRUE(contains(to_html(with_table({"<b>{{body}}"}), {}), "&#60;b&#62;{{body}}"));
}

TEST(Markdown, NumbersAlignRightAndABarDoesNotEndACell) {
  EXPECT_EQ(to_markdown(with_table({"a|b"})),
            "| name | size |\n|---|--:|\n| a\\|b |  |\n| abcdef | 100 |\n");
}

TEST(Document, ManySmallFindingsOfOneKindAreWeighedTogether) {
  const analysis::Findings small(20, {.id = analysis::FindingId::jit, .title = "a", .time = 15ms});
  const auto grouped = std::get<analysis::Findings>(findings_section(small).blocks.at(1));
  ASSERT_EQ(grouped.size(), 1U);
  EXPECT_EQ(grouped[0].time, 300ms);
  EXPECT_FALSE(is_minor(grouped[0]));
}

}  // namespace
}  // namespace jitprobe::render
