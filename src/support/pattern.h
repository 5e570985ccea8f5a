#pragma once

#include <regex.h>

#include <memory>
#include <string>
#include <string_view>

namespace jitprobe {

// A POSIX extended regular expression.
class Pattern {
 public:
  explicit Pattern(const std::string& expression);

  // Each of the lines ends in a newline. An empty one never matches.
  bool is_in_lines(std::string_view lines) const;

  // Whether a line that starts like this matches, however it goes on.
  bool is_in_start_of_line(std::string_view start) const;

 private:
  bool is_found_in(std::string_view line, int flags) const;

  std::string required_;  // Text that every match holds; it may be empty.
  std::shared_ptr<regex_t> compiled_;
};

}  // namespace jitprobe
