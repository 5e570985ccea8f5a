#include "report/prose.h"

#include "support/text.h"
#include "support/views.h"
#include "trace/thresholds.h"

namespace jitprobe::report {
namespace {

using analysis::Finding;

constexpr size_t line_width = 100;

size_t width_of(std::string_view text) {
  return static_cast<size_t>(std::ranges::count_if(
      text, [](char c) { return (static_cast<uint8_t>(c) & 0xC0U) != 0x80; }));
}

bool is_too_small_to_act_on(const Finding& finding) {
  return (!finding.works.empty() || finding.time > Nanos{}) &&
         finding.kind != Finding::Kind::failure && finding.time < threshold::worth_acting_on;
}

std::string tag_of(const Finding& finding) {
  return format("[{}{}]", finding.id, finding.observed ? "" : ", inferred");
}

std::string finding_text(size_t number, const Finding& finding, const Style& style) {
  const bool has_own_time = !finding.works.empty() && (finding.kind == Finding::Kind::avoidable ||
                                                       finding.kind == Finding::Kind::cost);
  const std::string title = format("{}. {}", number, printable(finding.title));
  const std::string time = has_own_time ? human_time(finding.time) : "";
  constexpr size_t tag_column = 72;
  const size_t gap = tag_column - std::min(tag_column - 2, width_of(title) + time.size());
  std::string out = format("{}{:{}}{}  {}\n", style.bold(title), "", gap, style.warning(time),
                           style.dim(tag_of(finding)));
  out += paragraph("   ", finding.evidence);
  if (finding.owner.starts_with('/') && !contains(finding.evidence, finding.owner)) {
    out += format("   File: {}\n", printable(finding.owner));
  }
  out += paragraph("   Fix: ", finding.fix.advice);
  for (const std::string& command : finding.fix.commands)
    out += format("          {}\n", style.accent(printable(command)));
  return out;
}

}  // namespace

std::string paragraph(std::string_view lead, std::string_view text) {
  const std::string safe = printable(text);
  std::string out(lead);
  size_t column = lead.size();
  for (std::string_view rest = safe; !rest.empty();) {
    const bool is_first = rest.size() == safe.size();
    const std::string_view word = next_field(rest, ' ');
    if (!is_first && column + 1 + width_of(word) > line_width) {
      out += '\n' + std::string(lead.size(), ' ');
      column = lead.size();
    } else if (!is_first) {
      out += ' ';
      ++column;
    }
    out += word;
    column += width_of(word);
  }
  return out + '\n';
}

std::string blocks_text(std::vector<std::string> blocks) {
  std::erase(blocks, "");
  return join(blocks, "\n");
}

std::string findings_text(const analysis::Findings& findings, const Style& style) {
  std::string out;
  std::string quiet;
  size_t number = 0;
  for (const Finding& finding : findings) {
    if (is_too_small_to_act_on(finding)) {
      quiet += style.dim(format("Minor: {} ({})  {}", printable(finding.title),
                                human_time(finding.time), tag_of(finding))) +
               '\n';
    } else {
      out += finding_text(++number, finding, style);
    }
  }
  return out + quiet;
}

std::string notes_text(const std::vector<std::string>& notes, const Style& style) {
  std::string out;
  for (const std::string& note : notes) out += paragraph("Note: ", note);
  return out.empty() ? out : style.dim(first(out, out.size() - 1)) + '\n';
}

std::string table_text(const std::vector<std::vector<std::string>>& rows, const Style& style,
                       size_t first_number) {
  std::vector<size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i)
      widths[i] = std::max(widths[i], width_of(printable(row[i])));
  }
  std::string out;
  for (const auto& row : rows) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      const std::string cell = printable(row[i]);
      const std::string padding(widths[i] - width_of(cell), ' ');
      line += "  ";
      line += i >= first_number ? padding + cell : cell + padding;
    }
    line.erase(line.find_last_not_of(' ') + 1);
    out += (out.empty() ? style.bold(line) : line) + '\n';
  }
  return out;
}

}  // namespace jitprobe::report
