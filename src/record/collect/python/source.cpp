#include "record/collect/python/source.h"

#include <utility>

#include "os/files.h"
#include "support/views.h"

namespace jitprobe::collect::python {
namespace {

bool is_letter_of_name(char c) {
  return (upper(c) >= 'A' && upper(c) <= 'Z') || (c >= '0' && c <= '9') || c == '_' || c == '.' ||
         static_cast<uint8_t>(c) >= 0x80;
}

struct IndentedStatement {
  size_t indent = 0;
  Statement statement;
};

class Splitter {
 public:
  explicit Splitter(std::string_view text) : rest_(text) { consume(rest_, "\xEF\xBB\xBF"); }

  std::vector<IndentedStatement> split() && {
    indent_ = rest_.find_first_not_of(" \t");
    while (!rest_.empty()) take_next();
    end_statement();
    return std::move(done_);
  }

 private:
  std::string_view take(size_t count) {
    const std::string_view taken = first(rest_, count);
    rest_ = after(rest_, count);
    line_ += static_cast<int>(std::ranges::count(taken, '\n'));
    return taken;
  }

  void take_next() {
    const char c = rest_.front();
    if (c == '#') {
      take(rest_.find('\n'));
    } else if (c == '\\') {
      take(rest_.starts_with("\\\r\n") ? 3 : 2);
    } else if (c == '\n' && depth_ == 0) {
      end_statement();
      take(1);
      indent_ = rest_.find_first_not_of(" \t");
    } else if (contains(" \t\r\n\f", {&c, 1})) {
      take(1);
    } else if (depth_ == 0 && (c == ';' || (c == ':' && is_in_head()))) {
      take(1);
      end_statement();
      if (c == ':') ++indent_;  // The block's statements may follow on this line.
    } else {
      take_token();
    }
  }

  bool is_in_head() const {
    return !current_.tokens.empty() && !rest_.starts_with(":=") &&
           is_listed(current_.tokens.front(),
                     "if elif else try except finally for while with def class async");
  }

  void take_token() {
    if (current_.tokens.empty()) current_.first_line = line_;
    const char c = rest_.front();
    if (c == '"' || c == '\'') {
      current_.tokens.push_back('"' + std::string(take_string()) + '"');
      return;
    }
    if (contains("([{", {&c, 1})) ++depth_;
    if (contains(")]}", {&c, 1}) && depth_ != 0) --depth_;
    const auto length = std::ranges::find_if_not(rest_, is_letter_of_name) - rest_.begin();
    current_.tokens.emplace_back(take(std::max<size_t>(static_cast<size_t>(length), 1)));
  }

  std::string_view take_string() {
    const std::string triple(3, rest_.front());
    const std::string_view quote = take(rest_.starts_with(triple) ? 3 : 1);
    size_t end = 0;
    while (end < rest_.size() && !after(rest_, end).starts_with(quote) &&
           (quote.size() == 3 || rest_[end] != '\n'))
      end += rest_[end] == '\\' ? 2U : 1U;
    const std::string_view content = take(end);
    consume(rest_, quote);
    return content;
  }

  void end_statement() {
    current_.last_line = line_;
    if (!current_.tokens.empty()) done_.push_back({indent_, std::exchange(current_, {})});
  }

  std::string_view rest_;
  int line_ = 1;
  size_t indent_ = 0;
  size_t depth_ = 0;  // Of brackets.
  Statement current_;
  std::vector<IndentedStatement> done_;
};

}  // namespace

Source::Source(std::string_view text) {
  constexpr size_t deepest = 100;  // Python's own limit.
  std::vector<IndentedStatement> split = Splitter(text).split();
  statements_.reserve(split.size());
  std::vector<std::pair<size_t, Statement*>> open;
  for (auto& [indent, parsed] : split) {
    Statement& statement = statements_.emplace_back(std::move(parsed));
    Statement* previous = nullptr;
    for (; !open.empty() && (open.back().first >= indent || open.size() > deepest); open.pop_back())
      previous = open.back().second;
    statement.previous = previous;
    if (previous != nullptr) previous->next = &statement;
    if (!open.empty()) statement.parent = open.back().second;
    for (const auto& [outer_indent, outer] : open) outer->body.push_back(&statement);
    open.emplace_back(indent, &statement);
  }
}

const Statement* Source::statement_at(int line) const {
  const auto later = std::ranges::upper_bound(statements_, line, {}, &Statement::first_line);
  return later == statements_.begin() || (later - 1)->last_line < line ? nullptr : &*(later - 1);
}

const Source& Sources::of(std::string_view path) {
  if (const auto known = sources_.find(path); known != sources_.end()) return known->second;
  const std::string name(path);
  return sources_.try_emplace(name, os::is_regular_file(name) ? os::read_small_file(name) : "")
      .first->second;
}

bool is_name(std::string_view token) { return !token.empty() && is_letter_of_name(token.front()); }

std::vector<std::string> imported_modules(const Statement& statement) {
  const Tokens& tokens = statement.tokens;
  std::vector<std::string> modules;
  std::string prefix;
  if (statement.is("from") && tokens.size() > 1) {
    modules.push_back(tokens[1]);
    prefix = tokens[1].ends_with('.') ? tokens[1] : tokens[1] + '.';
  }
  const bool is_import = statement.is("import") || statement.is("from");
  for (size_t at = 1; at < tokens.size(); ++at) {
    if (is_import && is_name(tokens[at]) && is_listed(tokens[at - 1], "import , ("))
      modules.push_back(prefix + tokens[at]);
    if (at >= 2 && tokens[at].starts_with('"') &&
        is_listed(tokens[at - 2], "__import__ import_module importlib.import_module"))
      modules.push_back(tokens[at].substr(1, tokens[at].size() - 2));
  }
  return modules;
}

}  // namespace jitprobe::collect::python
