// Splits Python's source into statements and blocks, which is all that the steps here need of its
// grammar. Any text can be given, and what is not Python just gives statements that match nothing.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace jitprobe::collect::python {

// Names with dots in them are one token, and so is a string, which has one quote at each end.
using Tokens = std::vector<std::string>;

// A simple statement, or the head of a block without its colon.
struct Statement {
  int first_line = 0;
  int last_line = 0;
  Tokens tokens;
  const Statement* parent = nullptr;    // The head of its block.
  const Statement* previous = nullptr;  // Its neighbours in that block.
  const Statement* next = nullptr;
  std::vector<const Statement*> body;  // All that lie below it, at any depth.

  bool is(std::string_view keyword) const { return tokens.front() == keyword; }
};

class Source {
 public:
  explicit Source(std::string_view text);
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  ~Source() = default;

  const std::vector<Statement>& statements() const { return statements_; }

  // The last that has a part on this line. Null if none has.
  const Statement* statement_at(int line) const;

 private:
  std::vector<Statement> statements_;
};

// Reads each file once. One that cannot be read has no statements.
class Sources {
 public:
  const Source& of(std::string_view path);

 private:
  std::map<std::string, Source, std::less<>> sources_;
};

bool is_name(std::string_view token);

// The modules that a statement may import, such as "a.b" and "a.b.c" for `from a.b import c`. A
// relative one starts with its dots.
std::vector<std::string> imported_modules(const Statement& statement);

}  // namespace jitprobe::collect::python
