#include "render/terminal_lines.h"

#include <algorithm>
#include <numeric>

#include "render/long_names.h"
#include "support/text.h"
#include "support/views.h"

namespace jitprobe::render {
namespace {

constexpr size_t column_gap = 2;

// A path is broken after a slash, and a name between its words.
Lines broken_word(std::string_view word, size_t width) {
  Lines parts;
  while (display_width(word) > width) {
    std::string_view part = first_columns(word, std::max<size_t>(width, 2));
    for (const std::string_view separators : {"/", "_-."}) {
      const size_t last = part.find_last_of(separators);
      if (last == std::string_view::npos || last <= width / 3) continue;
      part = first(part, last + 1);
      break;
    }
    parts.emplace_back(part);
    word.remove_prefix(part.size());
  }
  parts.emplace_back(word);
  return parts;
}

// As many words a line as fit. One that is wider than `widest_word` is broken.
Lines filled_lines(const Lines& words, size_t width, size_t widest_word) {
  Lines lines;
  for (const std::string& word : words) {
    if (!lines.empty() && display_width(lines.back()) + 1 + display_width(word) <= width) {
      lines.back() += ' ' + word;
    } else if (display_width(word) <= widest_word) {
      lines.push_back(word);
    } else {
      std::ranges::move(broken_word(word, width), std::back_inserter(lines));
    }
  }
  return lines;
}

// Makes one word of each pair that `belong_together` accepts.
Lines glued(const Lines& words, const auto& belong_together) {
  Lines joined;
  for (const std::string& word : words) {
    if (!joined.empty() && belong_together(joined.back(), word)) {
      joined.back() += ' ' + word;
    } else {
      joined.push_back(word);
    }
  }
  return joined;
}

// A number stays with its unit.
Lines prose_words(std::string_view text) {
  return glued(split(text, ' '), [](std::string_view number, std::string_view word) {
    const std::string_view unit = first(word, word.find_first_of(".,;:)"));
    return (is_listed(unit, "s ms min") || unit.ends_with("iB")) && display_width(number) < 12;
  });
}

// Split at the blanks outside quotes. An option stays with its value, and a test or unset with
// operands, if they fit in `width`.
Lines command_words(std::string_view command, size_t width) {
  Lines words(1);
  char quote = 0;
  bool is_escaped = false;
  for (const char c : command) {
    if (c == ' ' && quote == 0 && !is_escaped) {
      words.emplace_back();
      continue;
    }
    if (!is_escaped && (quote == 0 ? c == '"' || c == '\'' : c == quote)) {
      const bool takes_escapes = quote == 0 && words.back().ends_with('$');
      quote = quote == 0 ? c : '\0';
      // What is in $'...' is not followed, and stays on one line with all that comes after it.
      if (takes_escapes) quote = '\n';
    }
    is_escaped = !is_escaped && c == '\\' && quote != '\'' && users_shell == Shell::posix;
    words.back() += c;
  }
  return glued(words, [width](std::string_view option, std::string_view value) {
    const bool wants_operand = is_listed(option, "test unset") || option == "test -O";
    if (wants_operand) return display_width(option) + 1 + display_width(value) <= width;
    return option.starts_with('-') && option.find_first_of(" =") == std::string_view::npos &&
           !value.starts_with('-') && display_width(option) + 1 + display_width(value) <= width;
  });
}

Lines behind_lead(std::string_view lead, Lines lines) {
  const size_t indent = display_width(lead);
  const auto room_before = [](const std::string& line) {
    return screen_columns - std::min(screen_columns, display_width(line));
  };
  if (!lines.empty() && !trimmed(lead).empty() && room_before(lines.front()) < indent)
    lines.emplace(lines.begin());
  for (std::string& line : lines) {
    const bool has_lead = &line == lines.data() && !trimmed(lead).empty();
    line.insert(0, has_lead ? lead : std::string(std::min(indent, room_before(line)), ' '));
    line.erase(line.find_last_not_of(' ') + 1);
  }
  return lines;
}

size_t room_behind(std::string_view lead) {
  return screen_columns - std::min(display_width(lead), screen_columns / 2);
}

size_t indent_of(const Cell& cell) { return 2 * cell.depth; }

class TableLayout {
 public:
  explicit TableLayout(const Table& table) : table_(table) {
    for (const Column& column : table.columns) {
      size_t width = display_width(column.heading);
      for (const std::string& line : column.subheadings)
        width = std::max(width, display_width(line));
      widths_.push_back(width);
    }
    narrowest_ = widths_;
    for (const Row& row : table.rows) {
      for (size_t column = 0; column < row.size(); ++column)
        widths_[column] =
            std::max(widths_[column], indent_of(row[column]) + display_width(row[column].text));
    }
  }

  size_t width() const {
    return std::reduce(widths_.begin(), widths_.end()) + column_gap * widths_.size();
  }

  // The widest column of text gives way first.
  void narrow_to_screen() {
    constexpr size_t readable = 22;
    for (size_t& each : widths_) each = std::min(each, screen_columns - readable);
    while (width() > screen_columns) {
      size_t* widest = nullptr;
      for (size_t column = 0; column < widths_.size(); ++column) {
        if (widths_[column] >
                std::max(readable, table_.is_number(column) ? 0 : narrowest_[column]) &&
            (widest == nullptr || widths_[column] > *widest))
          widest = &widths_[column];
      }
      if (widest == nullptr) return;
      --*widest;
    }
  }

  Lines lines(size_t most_columns) const {
    Lines all;
    for (size_t next = 1; all.empty() || next < widths_.size();) {
      std::vector<size_t> columns{0};
      for (size_t used = column_gap + widths_[0]; next < widths_.size(); ++next) {
        used += column_gap + widths_[next];
        if (used > most_columns && columns.size() > 1) break;
        columns.push_back(next);
      }
      if (!all.empty()) all.emplace_back();
      add_row(columns, all, [this](size_t column) {
        Lines cell = cell_lines(table_.columns[column].heading, column);
        std::ranges::copy(table_.columns[column].subheadings, std::back_inserter(cell));
        return cell;
      });
      for (const Row& row : table_.rows) {
        add_row(columns, all, [&](size_t column) {
          return cell_lines(column < row.size() ? row[column] : Cell(), column);
        });
      }
    }
    return all;
  }

 private:
  Lines cell_lines(const Cell& cell, size_t column) const {
    constexpr size_t most_lines = 3;
    const size_t indent = std::min(indent_of(cell), widths_[column] / 4 * 3);
    const size_t width = widths_[column] - indent;
    Lines lines{cell.text};
    if (display_width(cell.text) > width)
      lines = filled_lines(prose_words(elided(cell.text, (width - 2) * most_lines)), width, width);
    for (std::string& line : lines) line.insert(0, indent, ' ');
    return lines;
  }

  template <class LinesOfCell>
  void add_row(const std::vector<size_t>& columns, Lines& all, LinesOfCell lines_of_cell) const {
    const std::vector<Lines> cells = transformed(columns, lines_of_cell);
    const size_t height = std::ranges::max(cells, {}, &Lines::size).size();
    for (size_t line = 0; line < height; ++line) {
      std::string& out = all.emplace_back();
      for (size_t at = 0; at < columns.size(); ++at) {
        const std::string cell = line < cells[at].size() ? cells[at][line] : "";
        const size_t width = widths_[columns[at]];
        const std::string padding(width - std::min(width, display_width(cell)), ' ');
        out.append(column_gap, ' ');
        out += table_.is_number(columns[at]) ? padding + cell : cell + padding;
      }
      out.erase(out.find_last_not_of(' ') + 1);
    }
  }

  const Table& table_;
  std::vector<size_t> widths_;
  std::vector<size_t> narrowest_;
};

}  // namespace

Lines prose_lines(std::string_view lead, std::string_view text, bool may_break) {
  return behind_lead(lead, filled_lines(prose_words(text), room_behind(lead),
                                        may_break ? screen_columns : SIZE_MAX));
}

Lines command_lines(std::string_view lead, std::string_view command) {
  const std::string_view goes_on = users_shell == Shell::posix ? " \\" : " `";
  const size_t width = room_behind(lead) - goes_on.size();
  if (display_width(command) <= room_behind(lead)) return behind_lead(lead, {std::string(command)});
  Lines lines = filled_lines(command_words(command, width), width, SIZE_MAX);
  for (std::string& line : lines) line += &line == &lines.back() ? "" : goes_on;
  return behind_lead(lead, std::move(lines));
}

Lines table_lines(Table table, bool must_fit) {
  if (!must_fit) return TableLayout(table).lines(SIZE_MAX);
  if (TableLayout(table).width() > screen_columns) {
    // A heading such as cache-disabled is much wider than its figures.
    for (Column& column : table.columns) {
      const size_t hyphen = column.heading.rfind('-');
      if (column.kind != Column::Kind::number || hyphen == std::string::npos || hyphen < 3)
        continue;
      column.subheadings.insert(column.subheadings.begin(), column.heading.substr(hyphen + 1));
      column.heading.resize(hyphen + 1);
    }
  }
  TableLayout layout(table);
  layout.narrow_to_screen();
  return layout.lines(screen_columns);
}

}  // namespace jitprobe::render
