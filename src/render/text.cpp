#include "render/text.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "render/long_names.h"
#include "render/terminal_lines.h"
#include "support/text.h"
#include "support/views.h"

namespace jitprobe::render {
namespace {

using analysis::Finding;

constexpr size_t screen_rows = 40;
constexpr size_t fewest_explained = 1;
// No more than this many findings fit on a screen.
constexpr size_t most_explained = screen_rows / 3;

class TextWriter {
 public:
  TextWriter(TextStyle style, size_t explained) : style_(style), explained_(explained) {}

  std::string operator()(const Paragraph& paragraph) const {
    constexpr size_t longest_headline = 3 * screen_columns;
    std::string text = shown(paragraph.text);
    if (paragraph.tone == Paragraph::Tone::headline && !style_.is_full)
      text = elided(text, longest_headline);
    return painted(color_of(paragraph.tone),
                   prose_lines(shown(paragraph.lead), text, !style_.is_full));
  }

  std::string operator()(Table table) const {
    const size_t hidden =
        style_.is_full ? 0 : table.rows.size() - std::min(table.rows.size(), table.most_shown);
    table.rows.resize(table.rows.size() - hidden);
    for (Column& column : table.columns) column.heading = shown(column.heading);
    for (Row& row : table.rows) {
      for (Cell& cell : row) cell.text = shown(cell.text);
    }
    std::string out;
    bool is_heading = true;
    for (const std::string& line : table_lines(std::move(table), !style_.is_full)) {
      out += painted(is_heading ? bold : "", {line});
      is_heading = line.empty();
    }
    return out + hint(hidden, "  and {} more; --full lists all");
  }

  std::string operator()(const Bars& bars) const {
    constexpr double full_bar = 12;
    std::string out;
    for (const Bars::Bar& bar : bars.bars) {
      const long percent = std::lround(share_of(bar, bars) * 100);
      const auto cells = static_cast<size_t>(std::lround(share_of(bar, bars) * full_bar));
      std::string line = format("  {:<18}{:>8.3f} s", printable(bar.label), to_seconds(bar.time));
      if (percent != 0 || !bar.remark.empty()) line += format(" {:>3}%", percent);
      const size_t used = display_width(line) + 1 + cells + 2;
      if (cells != 0) line += " " + paint(accent, join(Lines(cells, "█"), ""));
      if (!bar.remark.empty()) line += "  " + remark_within(bar.remark, screen_columns - used);
      out += line + '\n';
    }
    return out;
  }

  std::string operator()(const Stacks& /*stacks*/) const { return ""; }

  std::string operator()(const Commands& commands) const {
    std::string out;
    for (size_t at = 0; at < commands.lines.size(); ++at) {
      out += command_text(commands.labels.empty() ? "  " : format("  {:<15}", commands.labels[at]),
                          commands.lines[at]);
    }
    return out;
  }

  std::string operator()(const analysis::Findings& findings) const {
    const size_t most_brief = style_.is_full ? SIZE_MAX : 5;
    std::string out;
    Lines brief;
    Lines minor;
    size_t number = 0;
    size_t unexplained = 0;
    for (auto finding = findings.begin(); finding != findings.end(); ++finding) {
      if (is_negligible(*finding) && !style_.is_full) continue;
      if (is_minor(*finding) && !style_.is_full) {
        minor.push_back(title_text("Minor: ", *finding, dim));
      } else if (++number == 1 || number <= explained_ || is_large(*finding)) {
        out += join(std::exchange(brief, {}), "") +
               title_text(format("{}. ", number), *finding, bold) + explanation(*finding);
      } else {
        brief.push_back(title_text(format("{}. ", number), *finding, bold));
        ++unexplained;
      }
    }
    brief.insert(brief.end(), minor.begin(), minor.end());
    const size_t hidden = brief.size() - std::min(brief.size(), most_brief);
    brief.resize(brief.size() - hidden);
    return out + join(brief, "") +
           (hidden != 0
                ? hint(hidden, "Findings not shown: {}. --full lists them all, with their fixes.")
                : hint(unexplained, "--full shows the fix of every finding."));
  }

  std::string operator()(const Terms& terms) const {
    std::string line = "Look terms up: jitprobe explain";
    for (const analysis::Term& term : terms) {
      if (line.size() + 1 + term.name.size() > screen_columns) break;
      line += ' ' + term.name;
    }
    return painted(dim, {line});
  }

 private:
  static constexpr const char* bold = "1";
  static constexpr const char* dim = "2";
  static constexpr const char* accent = "36";
  static constexpr const char* warning = "1;33";

  static const char* color_of(Paragraph::Tone tone) {
    switch (tone) {
      case Paragraph::Tone::plain:
      case Paragraph::Tone::quoted:
        return "";
      case Paragraph::Tone::headline:
        return bold;
      case Paragraph::Tone::warning:
        return warning;
      case Paragraph::Tone::quiet:
        return dim;
    }
    return "";
  }

  std::string shown(std::string_view text) const {
    return style_.is_full ? printable(text) : with_short_names(printable(text));
  }

  std::string paint(std::string_view code, const std::string& text) const {
    return !style_.color || code.empty() || text.empty() ? text
                                                         : format("\x1b[{}m{}\x1b[0m", code, text);
  }

  std::string painted(std::string_view code, const Lines& lines) const {
    std::string out;
    for (const std::string& line : lines) out += paint(code, line) + '\n';
    return out;
  }

  std::string hint(size_t count, fmt::format_string<size_t&> pattern) const {
    return count == 0 ? "" : painted(dim, {format(pattern, count)});
  }

  // A remark lists the largest first, so it loses its last items.
  std::string remark_within(std::string_view whole, size_t width) const {
    std::string remark = shown(whole);
    if (style_.is_full) return remark;
    for (size_t comma = 0;
         display_width(remark) > width && (comma = remark.rfind(", ")) != std::string::npos;)
      remark.resize(comma);
    return elided(remark, width);
  }

  std::string command_text(std::string_view lead, std::string_view command) const {
    return painted(accent, command_lines(lead, printable(command)));
  }

  std::string title_text(const std::string& lead, const Finding& finding, const char* code) const {
    Lines lines = prose_lines(lead, shown(finding.title), !style_.is_full);
    const std::string time = shown_time(finding);
    const std::string tag = format("[{}]", tag_of(finding));
    const size_t tail = (time.empty() ? 0 : time.size() + 2) + tag.size();
    if (lines.empty() || display_width(lines.back()) + 2 + tail > screen_columns)
      lines.emplace_back();
    const size_t gap =
        screen_columns - std::min(screen_columns, display_width(lines.back()) + tail);
    std::string out = painted(code, lines);
    out.pop_back();
    return format("{}{:{}}{}{}{}\n", out, "", gap, paint(code == dim ? dim : warning, time),
                  time.empty() ? "" : "  ", paint(dim, tag));
  }

  std::string explanation(const Finding& finding) const {
    constexpr std::string_view indent = "          ";
    const auto part = [this](const std::string& lead, const std::string& text) {
      return (*this)(Paragraph{.text = text, .lead = lead});
    };
    std::string out = part("   ", finding.evidence) +
                      part("   File: ", needs_file_line(finding) ? finding.owner : "");
    for (const auto& [advice, commands] : cures_of(finding.fix)) {
      out += part(format("   {:5}", advice.lead), advice.text);
      for (const std::string& command : commands.lines) out += command_text(indent, command);
    }
    return out + part("   Risk: ", finding.fix.risk);
  }

  TextStyle style_;
  size_t explained_;  // How many findings get their evidence and fix.
};

std::string text_of(const Document& document, TextStyle style, size_t explained, bool has_room) {
  const TextWriter writer(style, explained);
  std::vector<std::string> sections;
  for (const Section& section : document) {
    const bool is_detail = section.role == Section::Role::detail;
    if (is_detail ? !style.is_full : section.role == Section::Role::extra && !has_room) continue;
    std::string text;
    for (const Block& block : section.blocks) {
      if (!is_empty(block)) text += std::visit(writer, block);
    }
    if (text.empty()) continue;
    const bool has_title = is_detail && !section.title.empty();
    sections.push_back(has_title ? writer(headline(section.title + ':')) + text : text);
  }
  return join(sections, "\n");
}

size_t rows_of(const std::string& text) {
  return static_cast<size_t>(std::ranges::count(text, '\n'));
}

std::string text_within(size_t rows, const Document& document, TextStyle style) {
  std::string text = text_of(document, style, most_explained, true);
  for (size_t explained = most_explained; explained >= fewest_explained && rows_of(text) > rows;
       --explained)
    text = text_of(document, style, explained, false);
  return text;
}

}  // namespace

std::string to_text(const Document& document, TextStyle style) {
  if (style.is_full) return text_of(document, style, SIZE_MAX, true);
  const std::string text = text_within(screen_rows, document, style);
  // Large findings are never cut, and once they need a second screen, the rest may fill it.
  return rows_of(text) <= screen_rows ? text : text_within(2 * screen_rows, document, style);
}

Document with_terms(Document document) {
  Terms terms = analysis::terms_in(text_of(document, {}, most_explained, true));
  const auto closing = std::ranges::find(document, Section::Role::closing, &Section::role);
  document.insert(closing, {"Terms", {std::move(terms)}});
  return document;
}

}  // namespace jitprobe::render
