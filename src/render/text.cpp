#include "render/text.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "support/text.h"
#include "support/views.h"

namespace jitprobe::render {
namespace {

using analysis::Finding;

constexpr size_t line_width = 100;

// Wrapped at spaces, with `lead` before the first line and as many blanks before the others.
std::string wrapped(std::string_view lead, std::string_view text) {
  const std::string safe = printable(text);
  std::string out = printable(lead);
  const size_t indent = display_width(out);
  size_t column = indent;
  for (std::string_view rest = safe; !rest.empty();) {
    const bool is_first = rest.size() == safe.size();
    const std::string_view word = next_field(rest, ' ');
    if (!is_first && column + 1 + display_width(word) > line_width) {
      out += '\n' + std::string(indent, ' ');
      column = indent;
    } else if (!is_first) {
      out += ' ';
      ++column;
    }
    out += word;
    column += display_width(word);
  }
  return out;
}

class TextWriter {
 public:
  explicit TextWriter(bool color) : color_(color) {}

  std::string operator()(const Paragraph& paragraph) const {
    const bool stays_whole = paragraph.tone == Paragraph::Tone::headline;
    return paint(color_of(paragraph.tone), stays_whole ? printable(paragraph.text)
                                                       : wrapped(paragraph.lead, paragraph.text)) +
           '\n';
  }

  std::string operator()(const Table& table) const {
    const std::vector<Row> all = table.headings_and_rows();
    std::vector<size_t> widths(table.columns.size());
    for (const Row& row : all) {
      for (size_t i = 0; i < row.size(); ++i)
        widths[i] = std::max(widths[i], display_width(printable(row[i].text)));
    }
    std::string out;
    for (const Row& row : all) {
      std::string line;
      for (size_t i = 0; i < row.size(); ++i) {
        const std::string cell = printable(row[i].text);
        const std::string padding(widths[i] - display_width(cell), ' ');
        line += "  ";
        line += table.is_number(i) ? padding + cell : cell + padding;
      }
      line.erase(line.find_last_not_of(' ') + 1);
      out += (out.empty() ? paint(bold, line) : line) + '\n';
    }
    return out;
  }

  std::string operator()(const Bars& bars) const {
    constexpr double full_bar = 20;
    std::string out;
    for (const Bars::Bar& bar : bars.bars) {
      const long percent = std::lround(share_of(bar, bars) * 100);
      std::string cells;
      for (long cell = std::lround(share_of(bar, bars) * full_bar); cell > 0; --cell) cells += "█";
      out += format("  {:<18}{:>8.3f} s", printable(bar.label), to_seconds(bar.time));
      if (percent != 0 || !bar.remark.empty()) out += format(" {:>3}%", percent);
      if (!cells.empty()) out += " " + paint(accent, cells);
      if (!bar.remark.empty()) out += "  " + printable(bar.remark);
      out += '\n';
    }
    return out;
  }

  std::string operator()(const Stacks& /*stacks*/) const { return ""; }

  std::string operator()(const Commands& commands) const { return lines("  ", commands.lines); }

  std::string operator()(const analysis::Findings& findings) const {
    std::string out;
    std::string minor;
    size_t number = 0;
    for (const Finding& finding : findings) {
      if (is_minor(finding)) {
        minor += paint(dim, format("Minor: {} ({})  [{}]", printable(finding.title),
                                   shown_time(finding), tag_of(finding))) +
                 '\n';
      } else {
        out += finding_text(++number, finding);
      }
    }
    return out + minor;
  }

 private:
  static constexpr const char* bold = "1";
  static constexpr const char* dim = "2";
  static constexpr const char* accent = "36";
  static constexpr const char* warning = "1;33";

  static const char* color_of(Paragraph::Tone tone) {
    switch (tone) {
      case Paragraph::Tone::plain:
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

  std::string paint(std::string_view code, const std::string& text) const {
    return !color_ || code.empty() || text.empty() ? text : format("\x1b[{}m{}\x1b[0m", code, text);
  }

  std::string lines(std::string_view indent, const std::vector<std::string>& commands) const {
    std::string out;
    for (const std::string& command : commands)
      out += format("{}{}\n", indent, paint(accent, printable(command)));
    return out;
  }

  std::string finding_text(size_t number, const Finding& finding) const {
    const std::string title = format("{}. {}", number, printable(finding.title));
    const std::string time = shown_time(finding);
    constexpr size_t tag_column = 72;
    const size_t gap = tag_column - std::min(tag_column - 2, display_width(title) + time.size());
    std::string out =
        format("{}{:{}}{}  {}\n{}\n", paint(bold, title), "", gap, paint(warning, time),
               paint(dim, format("[{}]", tag_of(finding))), wrapped("   ", finding.evidence));
    if (needs_file_line(finding)) out += format("   File: {}\n", printable(finding.owner));
    out +=
        wrapped("   Fix: ", finding.fix.advice) + '\n' + lines("          ", finding.fix.commands);
    if (!finding.fix.bake_command.empty())
      out += format("        {}\n{}", bake_lead, lines("          ", {finding.fix.bake_command}));
    return out + (finding.fix.risk.empty() ? "" : wrapped("   Risk: ", finding.fix.risk) + '\n');
  }

  bool color_;
};

}  // namespace

std::string to_text(const Document& document, bool color) {
  std::vector<std::string> sections;
  for (const Section& section : document) {
    std::string text;
    for (const Block& block : section.blocks) {
      if (section.role != Section::Role::detail && !is_empty(block))
        text += std::visit(TextWriter(color), block);
    }
    if (!text.empty()) sections.push_back(std::move(text));
  }
  return join(sections, "\n");
}

}  // namespace jitprobe::render
