#include "render/html.h"

#include <algorithm>
#include <array>
#include <map>

#include "render/chart_data.h"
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

const char* class_of(Paragraph::Tone value) {
  switch (value) {
    case Paragraph::Tone::plain:
    case Paragraph::Tone::headline:
      return "";
    case Paragraph::Tone::warning:
      return "warning";
    case Paragraph::Tone::quiet:
      return "quiet";
  }
  return {};
}

struct HtmlWriter {
  std::string operator()(const Paragraph& paragraph) const {
    if (paragraph.tone == Paragraph::Tone::headline)
      return format("<h1>{}</h1>\n", html_text(paragraph.text));
    const std::string_view lead = trimmed(paragraph.lead);
    return format(R"(<p class="{}">{}{}</p>)"
                  "\n",
                  class_of(paragraph.tone),
                  lead.empty() ? "" : format("<b>{}</b> ", html_text(lead)),
                  html_text(paragraph.text));
  }

  std::string operator()(const Table& table) const {
    std::string rows;
    const std::vector<Row> all = table.headings_and_rows();
    for (const Row& row : all) {
      const bool is_heading = &row == all.data();
      rows += "<tr>";
      for (size_t column = 0; column < row.size(); ++column) {
        const Cell& cell = row[column];
        const std::string_view kind = table.is_number(column) ? "number"
                                      : cell.is_warning       ? "warning"
                                                              : "";
        rows += format(R"(<{0} class="{1}">{2}</{0}>)", is_heading ? "th" : "td", kind,
                       html_text(cell.text));
      }
      rows += "</tr>\n";
    }
    return format(R"(<div class="scrolls" tabindex="0"><table>{}</table></div>)"
                  "\n",
                  rows);
  }

  std::string operator()(const Bars& bars) const {
    std::string rows;
    for (const Bars::Bar& bar : bars.bars) {
      rows += format(
          R"(<tr><th scope="row">{0}</th><td class="number">{1:.3f} s</td><td class="number">{2:.0f}%</td><td class="track"><span class="fill {3}" style="width:{2:.2f}%"></span></td><td class="quiet">{4}</td></tr>)"
          "\n",
          html_text(bar.label), to_seconds(bar.time), share_of(bar, bars) * 100, bar.category,
          html_text(bar.remark));
    }
    return format(R"(<div class="scrolls" tabindex="0"><table class="bars">{}</table></div>)"
                  "\n",
                  rows);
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
    std::string lines;
    for (const std::string& line : commands.lines) lines += html_text(line) + '\n';
    return lines.empty() ? ""
                         : format(R"(<pre tabindex="0">{}</pre>)"
                                  "\n",
                                  lines);
  }

  std::string operator()(const analysis::Findings& findings) const {
    std::string out;
    std::string minor;
    size_t number = 0;
    for (const Finding& finding : findings) {
      const std::string tail = format(R"(<span class="time">{}</span> <code>{}</code>)",
                                      shown_time(finding), tag_of(finding));
      if (is_minor(finding)) {
        minor += format(R"(<details class="quiet"><summary>Minor: {} {}</summary>{}</details>)"
                        "\n",
                        html_text(finding.title), tail, explanation(finding));
      } else {
        out += format("<article><h3>{}. {} {}</h3>{}</article>\n", ++number,
                      html_text(finding.title), tail, explanation(finding));
      }
    }
    return out + minor;
  }

  std::string explanation(const Finding& finding) const {
    return (*this)(Paragraph{finding.evidence}) +
           (needs_file_line(finding) ? (*this)(Paragraph{.text = finding.owner, .lead = "File:"})
                                     : "") +
           (*this)(Paragraph{.text = finding.fix.advice, .lead = "Fix:"}) +
           (*this)(Commands{finding.fix.commands}) +
           (finding.fix.bake_command.empty() ? ""
                                             : (*this)(Paragraph{std::string(bake_lead)}) +
                                                   (*this)(Commands{{finding.fix.bake_command}})) +
           (finding.fix.risk.empty()
                ? ""
                : (*this)(Paragraph{.text = finding.fix.risk, .lead = "Risk:"}));
  }
};

std::string section_html(const Section& section) {
  std::string out = section.title.empty() ? "" : format("<h2>{}</h2>\n", html_text(section.title));
  for (const Block& block : section.blocks) out += std::visit(HtmlWriter(), block);
  return format("<section>\n{}</section>\n", out);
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
  const bool has_timeline =
      std::ranges::any_of(charts, [](const Chart& chart) { return !chart.lanes.empty(); });
  return fill_template(page::page_html,
                       {{"title", html_text(opening == nullptr ? "" : opening->text)},
                        {"style", page::page_css},
                        {"summary", summary},
                        {"timeline", has_timeline ? fill_template(page::timeline_html,
                                                                  {{"data", chart_data(charts)},
                                                                   {"script", page::timeline_js}})
                                                  : ""},
                        {"body", body},
                        {"version", JITPROBE_VERSION},
                        {"script", page::theme_js}});
}

}  // namespace jitprobe::render
