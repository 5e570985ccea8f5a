#include "render/html.h"

#include <algorithm>
#include <map>

#include "render/chart_data.h"
#include "render/code_words.h"
#include "render/long_names.h"
#include "render/page/assets.h"
#include "support/text.h"
#include "support/views.h"

namespace jitprobe::render {
namespace {

using analysis::Finding;

std::string html_text(std::string_view text) {
  std::string out;
  for (const char c : printable(text))
    out += contains("<>&\"'", {&c, 1}) ? format("&#{};", static_cast<int>(c)) : std::string(1, c);
  return out;
}

// Long template arguments show when they are clicked or get the focus.
std::string html_prose(std::string_view text) {
  std::string out;
  for (const TextPiece& piece : split_at_long_arguments(text)) {
    out += !piece.is_long_arguments
               ? html_text(piece.text)
               : format(R"(<span class="cut" tabindex="0" title="Show all"><span>{}</span></span>)",
                        html_text(piece.text));
  }
  return out;
}

std::string html_advice(std::string_view text) {
  std::string out;
  for (const auto& [piece, is_code] : split_at_code(text))
    out += is_code ? format("<code>{}</code>", html_prose(piece)) : html_prose(piece);
  return out;
}

// Paths in a column often share a long start, so the file's name comes first.
std::string html_cell(const Cell& cell) {
  const std::string_view text = cell.text;
  if (cell.is_code) return format("<code>{}</code>", html_text(text));
  if (cell.is_seconds) return html_text(text) + "&nbsp;s";
  const std::string_view name = base_name(text);
  if (!text.starts_with('/') || name.empty()) return html_prose(text);
  return format(R"({} <small class="folder">{}</small>)", html_prose(name),
                html_text(first(text, text.size() - name.size())));
}

// `wrap` makes a table of rows. Those beyond `most_shown` are folded.
template <class Wrap>
std::string folded_rows(const std::vector<std::string>& rows, size_t most_shown, Wrap wrap) {
  if (rows.size() - 1 <= most_shown) return wrap(join(rows, ""));
  const auto cut = rows.begin() + static_cast<std::ptrdiff_t>(most_shown);
  return format("{}<details><summary>{} more</summary>{}</details>\n",
                wrap(join({rows.begin(), cut}, "")), rows.size() - most_shown,
                wrap(join({cut, rows.end()}, "")));
}

const char* class_of(Paragraph::Tone value) {
  switch (value) {
    case Paragraph::Tone::plain:
    case Paragraph::Tone::headline:
      return "";
    case Paragraph::Tone::warning:
      return "warning";
    case Paragraph::Tone::quiet:
      return "quiet";
    case Paragraph::Tone::quoted:
      return "quoted";
  }
  return {};
}

// Each branch folds. Only the outermost ones are open at first.
std::string html_tree(const Table& table) {
  const auto line_of = [&table](const Row& row) {
    std::string cells;
    for (size_t column = 0; column < row.size(); ++column) {
      cells += format(R"(<span class="{}">{}</span>)", table.is_number(column) ? "number" : "",
                      html_cell(row[column]));
    }
    return format(R"(<span class="row" style="--depth:{}">{}</span>)", row.front().depth, cells);
  };
  std::string out =
      format(R"(<div class="tree"><div class="headings">{}</div>)", line_of(table.headings()));
  std::vector<size_t> open;
  const auto close_from = [&](size_t depth) {
    for (; !open.empty() && open.back() >= depth; open.pop_back()) out += "</details>";
  };
  for (auto row = table.rows.begin(); row != table.rows.end(); ++row) {
    const size_t depth = row->front().depth;
    close_from(depth);
    if (row + 1 == table.rows.end() || row[1].front().depth <= depth) {
      out += format("<div>{}</div>\n", line_of(*row));
    } else {
      out += format("<details{}><summary>{}</summary>\n", depth == 0 ? " open" : "", line_of(*row));
      open.push_back(depth);
    }
  }
  close_from(0);
  return out + "</div>\n";
}

struct HtmlWriter {
  std::string operator()(const Paragraph& paragraph) const {
    if (paragraph.tone == Paragraph::Tone::headline)
      return format("<h1>{}</h1>\n", html_prose(paragraph.text));
    const std::string_view lead = trimmed(paragraph.lead);
    return format(R"(<p class="{}">{}{}</p>)"
                  "\n",
                  class_of(paragraph.tone),
                  lead.empty() ? "" : format("<b>{}</b> ", html_text(lead)),
                  html_prose(paragraph.text));
  }

  std::string operator()(const Table& table) const {
    if (table.is_tree()) return html_tree(table);
    // A narrow window shows each row of a wider table as a list, with a label on each cell.
    constexpr size_t most_side_by_side = 3;
    std::string headings;
    for (size_t index = 0; index < table.columns.size(); ++index) {
      const Column& column = table.columns[index];
      headings += format(R"(<th class="{}">{})", table.is_number(index) ? "number" : "",
                         html_text(column.heading));
      for (const std::string& line : column.subheadings)
        headings += format("<small>{}</small>", html_text(line));
      headings += "</th>";
    }
    const Row labels = table.headings();
    std::vector<std::string> rows;
    for (const Row& row : table.rows) {
      std::string cells;
      for (size_t column = 0; column < row.size(); ++column) {
        const Cell& cell = row[column];
        const std::string_view kind = table.is_number(column) ? "number"
                                      : cell.is_warning       ? "warning"
                                                              : "";
        cells += format(R"(<td data-label="{}" class="{}">{}</td>)", html_text(labels[column].text),
                        kind, html_cell(cell));
      }
      rows.push_back(format("<tr>{}</tr>\n", cells));
    }
    const bool has_code = std::ranges::any_of(
        table.rows, [](const Row& row) { return std::ranges::any_of(row, &Cell::is_code); });
    return folded_rows(rows, table.most_shown, [&](const std::string& body) {
      return format(
          R"(<div class="scrolls"><table class="{}"><thead><tr>{}</tr></thead>{}</table></div>)"
          "\n",
          table.columns.size() > most_side_by_side || has_code ? "wide" : "", headings, body);
    });
  }

  std::string operator()(const Bars& bars) const {
    std::vector<std::string> rows;
    rows.reserve(bars.bars.size());
    for (const Bars::Bar& bar : bars.bars) {
      rows.push_back(format(
          R"(<tr><th scope="row">{0}</th><td class="number">{1:.3f} s</td><td class="number">{2:.0f}%</td><td class="track"><span class="fill {3}" style="width:{2:.2f}%"></span></td><td class="quiet">{4}</td></tr>)"
          "\n",
          html_text(bar.label), to_seconds(bar.time), share_of(bar, bars) * 100, bar.category,
          html_prose(bar.remark)));
    }
    return folded_rows(rows, bars.most_shown, [](const std::string& body) {
      return format(R"(<table class="bars shares">{}</table>)", body);
    });
  }

  std::string operator()(const Stacks& stacks) const {
    Bars longest;
    for (const auto& [name, bars] : stacks.rows)
      longest.total = std::max(longest.total, bars.total);
    std::string rows;
    std::map<std::string_view, std::string> legend;
    for (const auto& [name, bars] : stacks.rows) {
      rows += format(
          R"(<tr><th scope="row">{}</th><td class="number">{:.3f} s</td><td class="track"><div class="stack">)",
          html_text(name), to_seconds(bars.total));
      for (const Bars::Bar& bar : bars.bars) {
        const double percent = share_of(bar, longest) * 100;
        if (percent < 0.2) continue;
        legend[bar.category] = html_text(bar.label);
        rows +=
            format(R"(<span class="fill {0}" style="width:{1:.2f}%" title="{2} {3}">{4}</span>)",
                   bar.category, percent, html_text(bar.label), human_time(bar.time),
                   percent < 18 ? "" : format("<span>{}</span>", html_text(bar.label)));
      }
      rows += "</div></td></tr>\n";
    }
    std::string keys;
    for (const auto& [category, label] : legend)
      keys += format(R"(<li><span class="fill {}"></span>{}</li>)", category, label);
    return format(R"(<table class="bars stacks">{}</table><ul class="legend">{}</ul>)"
                  "\n",
                  rows, keys);
  }

  std::string operator()(const Commands& commands) const {
    const auto to_copy = [](const std::string& lines) {
      return format(R"(<div class="to-copy"><pre>{}</pre></div>)"
                    "\n",
                    lines);
    };
    const std::vector<std::string> lines = transformed(commands.lines, html_text);
    if (commands.labels.empty()) return lines.empty() ? "" : to_copy(join(lines, "\n"));
    std::string out;
    for (size_t at = 0; at < lines.size(); ++at)
      out += (*this)(Paragraph{commands.labels[at], Paragraph::Tone::quiet}) + to_copy(lines[at]);
    return out;
  }

  std::string operator()(const Terms& terms) const {
    std::string items;
    for (const analysis::Term& term : terms)
      items += format("<dt>{}</dt><dd>{}</dd>\n", html_text(term.name), html_text(term.meaning));
    return format("<dl>{}</dl>\n", items);
  }

  std::string operator()(const analysis::Findings& findings) const {
    std::string out;
    std::string minor;
    size_t number = 0;
    for (const Finding& finding : findings) {
      const std::string tail = format(R"(<span class="time">{}</span> <code class="tag">{}</code>)",
                                      shown_time(finding), tag_of(finding));
      if (is_minor(finding)) {
        minor += format(R"(<details class="quiet"><summary>Minor: {} {}</summary>{}</details>)"
                        "\n",
                        html_prose(finding.title), tail, explanation(finding));
      } else {
        out += format("<article><h3>{}. {} {}</h3>{}</article>\n", ++number,
                      html_prose(finding.title), tail, explanation(finding));
      }
    }
    return out + minor;
  }

  std::string explanation(const Finding& finding) const {
    const auto part = [this](const char* lead, const std::string& text) {
      return text.empty() ? "" : (*this)(Paragraph{.text = text, .lead = lead});
    };
    const auto advice_html = [](const Paragraph& advice) {
      if (advice.text.empty()) return std::string();
      const std::string lead = advice.lead.empty() ? "" : format("<b>{}</b> ", advice.lead);
      return format(R"(<p class="advice">{}{}</p>)"
                    "\n",
                    lead, html_advice(advice.text));
    };
    std::string out;
    for (const auto& [advice, commands] : cures_of(finding.fix))
      out += advice_html(advice) + (*this)(commands);
    return part("", finding.evidence) + out +
           advice_html({.text = finding.fix.risk, .lead = "Risk:"}) +
           part("File:", needs_file_line(finding) ? finding.owner : "");
  }
};

std::string section_html(const Section& section) {
  std::string out = section.title.empty() ? "" : format("<h2>{}</h2>\n", html_text(section.title));
  for (const Block& block : section.blocks) out += std::visit(HtmlWriter(), block);
  return format("<section>\n{}</section>\n", out);
}

std::string charts_html(std::span<const Chart> charts) {
  if (std::ranges::all_of(charts, [](const Chart& chart) { return chart.lanes.empty(); }))
    return "";
  const std::string script =
      format("{}{}{}", page::chart_view_js, page::timeline_js, page::flame_js);
  return fill_template(page::charts_html, {{"data", chart_data(charts)}, {"script", script}});
}

}  // namespace

std::string to_html(const Document& document, std::span<const Chart> charts) {
  const Document sections = arranged_for_reading(document);
  std::string summary;
  std::string body;
  for (const Section& section : sections)
    (section.role == Section::Role::summary ? summary : body) += section_html(section);
  const auto* opening =
      sections.empty() ? nullptr : std::get_if<Paragraph>(&sections.front().blocks.front());
  return fill_template(page::page_html,
                       {{"title", html_text(opening == nullptr ? "" : opening->text)},
                        {"style", page::page_css},
                        {"summary", summary},
                        {"charts", charts_html(charts)},
                        {"body", body},
                        {"version", JITPROBE_VERSION},
                        {"script", page::buttons_js}});
}

}  // namespace jitprobe::render
