#include "render/markdown.h"

#include "support/text.h"
#include "support/views.h"

namespace jitprobe::render {
namespace {

using analysis::Finding;

// More backticks in a row than the text has.
std::string fence_for(std::string_view text, size_t shortest) {
  std::string fence(shortest, '`');
  while (contains(text, fence)) fence += '`';
  return fence;
}

// GitHub makes links of these even where they are escaped, though not in code.
bool looks_like_link(std::string_view word) {
  return contains(word, "://") || contains(word, "www.") || contains(word, "@") ||
         contains(word, "#");
}

// A bar stands outside, since within code it is escaped in a table but not elsewhere.
std::string as_code(std::string_view word) {
  std::vector<std::string> parts = split(std::string(word) + '|', '|');
  for (std::string& part : parts) {
    if (!part.empty())
      part = format("{0}{1}{2}{1}{0}", fence_for(part, 1), contains(part, "`") ? " " : "", part);
  }
  return join(parts, "\\|");
}

std::string markdown_text(std::string_view text) {
  const std::string safe = printable(text);
  std::string out;
  for (std::string_view rest = trimmed(safe); !rest.empty();) {
    const std::string_view word = next_field(rest, ' ');
    const bool is_first = out.empty();
    if (!is_first) out += ' ';
    if (looks_like_link(word)) {
      out += as_code(word);
      continue;
    }
    // At the start of a line, a number or a dash would begin a list.
    const bool is_list_number = is_first && parse_number<uint64_t>(first(word, word.size() - 1));
    for (const char& c : word) {
      const bool opens_block = is_first && ((&c == word.data() && contains("-+=", {&c, 1})) ||
                                            (is_list_number && contains(".)", {&c, 1})));
      if (opens_block || contains("\\`*_[]<>|&~#@$", {&c, 1})) out += '\\';
      out += c;
    }
  }
  return out;
}

struct MarkdownWriter {
  std::string operator()(const Paragraph& paragraph) const {
    const std::string text = markdown_text(paragraph.lead + paragraph.text);
    if (paragraph.tone == Paragraph::Tone::headline) return format("## {}\n", text);
    return format(fmt::runtime(paragraph.tone == Paragraph::Tone::warning ? "**{}**\n" : "{}\n"),
                  text);
  }

  std::string operator()(const Table& table) const {
    const size_t columns = table.columns.size();
    std::vector<Row> all{table.headings()};
    all.insert(all.end(), table.rows.begin(), table.rows.end());
    std::string out;
    for (const Row& row : all) {
      for (size_t column = 0; column < columns; ++column) {
        const Cell cell = column < row.size() ? row[column] : Cell();
        out += format("| {}{} ", join(std::vector<std::string>(cell.depth, "&emsp;"), ""),
                      markdown_text(cell.text));
      }
      out += "|\n";
      if (&row != all.data()) continue;
      for (size_t column = 0; column < columns; ++column)
        out += table.is_number(column) ? "|--:" : "|---";
      out += "|\n";
    }
    return out;
  }

  std::string operator()(const Bars& bars) const {
    Table table{"what", "detail", number_column("seconds"), number_column("share")};
    for (const Bars::Bar& bar : bars.bars)
      table.rows.push_back({bar.label, bar.remark, format("{:.3f}", to_seconds(bar.time)),
                            format("{:.0f}%", share_of(bar, bars) * 100)});
    return (*this)(table);
  }

  std::string operator()(const Stacks& /*stacks*/) const { return ""; }

  std::string operator()(const Commands& commands) const {
    std::string lines;
    for (size_t at = 0; at < commands.lines.size(); ++at) {
      if (!commands.labels.empty()) lines += format("{:<15}", commands.labels[at]);
      lines += printable(commands.lines[at]) + '\n';
    }
    return format("{0}\n{1}{0}\n", fence_for(lines, 3), lines);
  }

  std::string operator()(const Terms& terms) const {
    std::string command = "jitprobe explain";
    for (const analysis::Term& term : terms) command += ' ' + term.name;
    return format("They are explained by `{}`.\n", command);
  }

  std::string operator()(const analysis::Findings& findings) const {
    std::vector<std::string> parts;
    std::vector<std::string> minor;
    size_t number = 0;
    for (const Finding& finding : findings) {
      const std::string time = shown_time(finding);
      const std::string tail = format("{}{}`{}`", time, time.empty() ? "" : ", ", tag_of(finding));
      if (is_minor(finding)) {
        minor.push_back(format("Minor: {} ({})\n", markdown_text(finding.title), tail));
        continue;
      }
      parts.push_back(format("#### {}. {} ({})\n\n{}\n", ++number, markdown_text(finding.title),
                             tail, markdown_text(finding.evidence)));
      if (needs_file_line(finding))
        parts.push_back(format("File: {}\n", markdown_text(finding.owner)));
      for (const auto& [advice, commands] : cures_of(finding.fix)) {
        parts.push_back(
            format("{}{}\n", advice.lead.empty() ? "" : "**Fix:** ", markdown_text(advice.text)));
        if (!commands.lines.empty()) parts.push_back((*this)(commands));
      }
      if (!finding.fix.risk.empty())
        parts.push_back(format("**Risk:** {}\n", markdown_text(finding.fix.risk)));
    }
    parts.insert(parts.end(), minor.begin(), minor.end());
    return join(parts, "\n");
  }
};

}  // namespace

std::string to_markdown(const Document& document) {
  std::vector<std::string> parts;
  for (const Section& section : arranged_for_reading(document)) {
    if (!section.title.empty()) parts.push_back(format("### {}\n", markdown_text(section.title)));
    for (const Block& block : section.blocks) parts.push_back(std::visit(MarkdownWriter(), block));
  }
  std::erase(parts, "");
  return join(parts, "\n");
}

}  // namespace jitprobe::render
