#include <gtest/gtest.h>

#include <random>

#include "findings/finding.h"
#include "render/document.h"
#include "render/html.h"
#include "render/long_names.h"
#include "render/markdown.h"
#include "render/terminal_lines.h"
#include "render/text.h"
#include "support/text.h"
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
  EXPECT_EQ(to_text(with_table({"模型e\u0301", "7"}), {}),
            "  name    size\n  模型e\u0301      7\n  abcdef   100\n");
}

TEST(Text, ControlCodesAreShownAndNotSent) {
  EXPECT_TRUE(contains(to_text(with_table({"\x1b[2J"}), {}), "\\x1b[2J"));
}

TEST(Text, AChangeTooSmallToShowHasNoSign) {
  EXPECT_EQ(change_in_seconds(-100us), "0.000");
  EXPECT_EQ(change_in_seconds(-2ms), "-0.002");
  EXPECT_EQ(change_in_seconds(2ms), "+0.002");
}

TEST(Text, OnlyLongTemplateArgumentsAreCut) {
  const std::string name = "gemm<Tile<128, 128, 32>, Layout<row_major, 8>>";
  EXPECT_EQ(with_short_names("in " + name + " and f<1>, if a < b"),
            "in gemm<...> and f<1>, if a < b");
  const Document document{{"", {Paragraph{name}}}};
  EXPECT_EQ(to_text(document, {.is_full = true}), name + '\n');
}

TEST(Text, ACommandIsBrokenOnlyOutsideItsQuotes) {
  const std::string quoted = "'" + join(std::vector<std::string>(30, "a b"), " ") + "'";
  EXPECT_EQ(command_lines("  ", "echo " + quoted + " end"),
            (Lines{"  echo \\", quoted + " \\", "  end"}));
}

TEST(Text, NoTextOrTableIsWiderThanTheScreen) {
  std::mt19937 random(17);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  const auto text = [&random] {
    constexpr std::array parts{"a", "word", " ", "/", "模型", "<", ">", "e\u0301", "\x1b", ";"};
    std::string out;
    for (size_t count = random() % 5 == 0 ? random() % 400 : random() % 20; count > 0; --count)
      out += parts.at(random() % 3 == 0 ? random() % parts.size() : 0);
    return out;
  };
  for (int round = 0; round < 300; ++round) {
    Table table{"name", "more", number_column("size")};
    table.columns.resize(3 + random() % 9, "other");
    table.rows = {{text(), text(), "1"}, {text(), text(), "1000"}};
    const analysis::Finding finding{.owner = "/" + text(), .title = text(), .evidence = text()};
    const Bars bars{{{"label", 1s, text(), "program"}}, 1s};
    const Document document{{"", {headline(text()), table, bars, analysis::Findings{finding}}}};
    for (const std::string& line : split(to_text(document, {}), '\n'))
      ASSERT_LE(display_width(line), screen_columns) << line;
  }
}

TEST(Text, ALongNameInATableBreaksBetweenItsWords) {
  Table table{"name", "more"};
  table.rows = {{"libcudnn_engines_runtime_compiled_for_convolutions.so.9", std::string(60, 'x')}};
  const std::vector<std::string> lines = split(to_text({{"", {table}}}, {}), '\n');
  EXPECT_TRUE(std::ranges::any_of(
      lines, [](const std::string& line) { return line.starts_with("  convolutions.so.9 "); }));
}

TEST(Html, OnlyACellsTypeMakesItAWarning) {
  EXPECT_TRUE(contains(to_html(with_table({warning_cell("bad")}), {}), R"(class="warning">bad)"));
  EXPECT_TRUE(contains(to_html(with_table({"FAILS: x"}), {}), R"(class="">FAILS: x)"));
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
