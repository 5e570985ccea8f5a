// render/ turns a report into text, Markdown, HTML, JSON or a Perfetto trace.
//
// A command builds one Document of typed blocks, and each format is a writer for those. So a
// command knows no format, and each writer alone makes the text from users' programs safe for its
// medium.
#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "findings/diagnosis.h"
#include "findings/finding.h"
#include "findings/terms.h"
#include "timeline/category.h"

namespace jitprobe::render {

struct Paragraph {
  enum class Tone : uint8_t { plain, headline, warning, quiet, quoted };

  std::string text;
  Tone tone = Tone::plain;
  std::string lead;  // Such as "Note: ". In a terminal, further lines are indented by as much.
};

struct Cell {
  Cell(std::string value = {}) : text(std::move(value)) {}
  Cell(const char* value) : text(value) {}

  std::string text;
  bool is_warning = false;
  bool is_code =
      false;  // A command or a value, which a page shows as it is even if it looks like a path.
  bool is_seconds = false;  // A page adds the unit, since a narrow one has no headings.
  size_t depth = 0;         // In the first column of a tree.
};

Cell warning_cell(std::string text);
Cell code_cell(std::string text);
Cell seconds_cell(std::string figure);  // For a table whose first heading gives the unit.
Cell branch_cell(std::string text, size_t depth);

struct Column {
  enum class Kind : uint8_t { text, number };

  Column(std::string name, Kind content = Kind::text) : heading(std::move(name)), kind(content) {}
  Column(const char* name) : heading(name) {}

  std::string heading;
  Kind kind = Kind::text;
  std::vector<std::string> subheadings;  // Such as the GPUs that an sm number stands for.
};

// It is aligned to the right.
inline Column number_column(std::string heading) {
  return {std::move(heading), Column::Kind::number};
}

// It may have fewer cells than the table has columns.
using Row = std::vector<Cell>;

struct Table {
  explicit Table(std::initializer_list<Column> headings) : columns(headings) {}

  bool is_number(size_t column) const { return columns.at(column).kind == Column::Kind::number; }
  Row headings() const;  // Each with its subheadings.
  bool is_tree() const;  // A row then lies within the last one of less depth.

  std::vector<Column> columns;
  std::vector<Row> rows;
  size_t most_shown = SIZE_MAX;  // A terminal and a page show the other rows on request.
};

// Shares of a whole.
struct Bars {
  struct Bar {
    std::string label;
    Nanos time;
    std::string remark;
    std::string_view category;
  };

  std::vector<Bar> bars;
  Nanos total{};
  size_t most_shown = SIZE_MAX;  // A page shows the others on request.
};

// Several wholes side by side, each in its parts. Only a page draws them; a table gives the
// figures.
struct Stacks {
  std::vector<std::pair<std::string, Bars>> rows;
};

// Lines to paste. A terminal breaks them only as a shell allows, and never shortens them.
struct Commands {
  std::vector<std::string> lines;
  std::vector<std::string> labels;  // None, or one for each line.
};

// The jargon of a report. A page explains it, and the other formats point to `explain`.
using Terms = std::vector<analysis::Term>;

using Block = std::variant<Paragraph, Table, Bars, Stacks, Commands, analysis::Findings, Terms>;

struct Section {
  enum class Role : uint8_t {
    summary,  // What a page shows first.
    body,
    extra,    // A terminal shows it if the screen has room.
    detail,   // A terminal shows it only with --full.
    closing,  // The next command to run.
  };

  std::string title;  // Not shown in a terminal.
  std::vector<Block> blocks;
  Role role = Role::body;
};

using Document = std::vector<Section>;

// Also true of a table without rows.
bool is_empty(const Block& block);

// Without empty blocks and sections, and with the summary first.
Document arranged_for_reading(Document document);

Paragraph headline(std::string text);
std::vector<Block> paragraphs(const std::vector<std::string>& texts);
Section findings_section(analysis::Findings findings, std::string verdict = {});
Section notes_section(const std::vector<std::string>& notes);

// "Next, PURPOSE:" and the command, which takes one line if it is no longer than this.
inline constexpr size_t longest_next_command = 78;
Section next_section(std::string_view purpose, std::string command);

// How every format presents a finding.
struct Cure {
  Paragraph advice;  // The first has "Fix:" as its lead.
  Commands commands;
};
std::vector<Cure> cures_of(const analysis::Fix& fix);  // The cheapest first.
bool is_minor(const analysis::Finding& finding);
bool is_negligible(const analysis::Finding& finding);      // A terminal shows it only with --full.
bool is_large(const analysis::Finding& finding);           // A terminal always shows its fix.
std::string shown_time(const analysis::Finding& finding);  // Empty if the time is another's.
std::string tag_of(const analysis::Finding& finding);      // "jit, inferred"
bool needs_file_line(const analysis::Finding& finding);

// The critical path by kind, as the median of these runs. Any runs give the same bars in one order.
Bars bars_by_kind(std::span<const analysis::Diagnosis> runs);

double share_of(const Bars::Bar& bar, const Bars& bars);

// For a table whose heading gives the unit: "1.250" and "+1.250".
std::string in_seconds(Nanos time);
std::string change_in_seconds(Nanos time);

}  // namespace jitprobe::render
