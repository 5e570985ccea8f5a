#include "support/output/last_error.h"

#include <span>

#include "support/installed_code.h"
#include "support/text.h"

namespace jitprobe {
namespace {

using Lines = std::span<const std::string>;

constexpr std::string_view traceback_heading = "Traceback (most recent call last)";

// A launcher or a logger may put as many letters before each line, such as "[rank0]: ".
size_t length_of_prefix(Lines traceback) {
  const size_t length = traceback[0].find(traceback_heading);
  const std::string_view start = first(traceback[0], std::min<size_t>(length, 3));
  return traceback.size() > 1 && traceback[1].starts_with(start) ? length : 0;
}

// The line of text before a traceback says how it came about.
std::string_view line_before(Lines lines, size_t heading) {
  const size_t prefix = length_of_prefix(lines.subspan(heading));
  while (heading-- > 0) {
    if (!trimmed(after(lines[heading], prefix)).empty()) return lines[heading];
  }
  return {};
}

std::string_view exception_type(std::string_view line) {
  const std::string_view type = first(line, line.find(':'));
  return is_word(type, "_.") ? type : "";
}

// `  File "train.py", line 12, in main`
void take_frame(std::string_view line, LastError& error) {
  if (!consume(line, "  File \"")) return;
  const std::string_view file = next_field(line, '"');
  // Cython's frames have the path from where their package was built.
  const bool is_cythons = file.ends_with(".pyx") && !file.starts_with('/');
  if (!consume(line, ", line ") || is_installed_code(file) || is_cythons ||
      file.starts_with("<frozen"))
    return;
  error.file = file;
  error.line = consume_number<int>(line).value_or(0);
}

void take_traceback(Lines traceback, LastError& error) {
  const size_t prefix = length_of_prefix(traceback);
  LastError own{.messages = error.messages};
  for (const std::string& whole_line : traceback.subspan(1)) {
    const std::string_view line = after(whole_line, prefix);
    if (own.exception.empty()) own.exception = exception_type(line);
    if (own.exception.empty()) {
      take_frame(line, own);
    } else if (!trimmed(line).empty()) {
      own.words.emplace_back(line);
      own.messages.append(line) += '\n';
    }
  }
  if (own.file.empty()) std::tie(own.file, own.line) = std::tie(error.file, error.line);
  if (!own.exception.empty()) error = std::move(own);
}

bool speaks_of_error(std::string_view line) {
  const std::string upper_line = upper_case(line);
  return contains(upper_line, "ERROR") || contains(upper_line, "FAIL");
}

// A compiler follows its error with the source and a summary, so those are not its last words.
LastError last_lines(std::vector<std::string> lines) {
  constexpr size_t usual_count = 3;
  constexpr size_t most_count = 6;
  std::erase_if(lines, [](std::string_view line) { return trimmed(line).empty(); });
  const auto last = [&lines](size_t count) {
    return lines.end() - static_cast<ptrdiff_t>(std::min(count, lines.size()));
  };
  auto begin = last(usual_count);
  if (std::none_of(begin, lines.end(), speaks_of_error))
    begin = std::find_if(last(most_count), begin, speaks_of_error);
  LastError error{.words = {begin, lines.end()}};
  error.messages = join(error.words, "\n") + '\n';
  return error;
}

}  // namespace

LastError find_last_error(std::string_view output) {
  const std::vector<std::string> lines = split(output, '\n');
  std::vector<size_t> headings;
  for (size_t index = 0; index < lines.size(); ++index) {
    if (contains(lines[index], traceback_heading)) headings.push_back(index);
  }
  LastError error;
  for (size_t index = 0; index < headings.size(); ++index) {
    const size_t heading = headings[index];
    const size_t end = index + 1 < headings.size() ? headings[index + 1] : lines.size();
    const std::string_view before = line_before(lines, heading);
    // These come as Python shuts down, and end nothing.
    if (contains(before, "Exception ignored") || contains(before, "Error in atexit") ||
        (contains(before, "Exception in thread") && !error.exception.empty()))
      continue;
    const bool is_chained =
        contains(before, "above exception") || contains(lines[heading], "Original Traceback");
    if (!is_chained) error = {};
    take_traceback(Lines(lines).subspan(heading, end - heading), error);
  }
  if (error.exception.empty()) return last_lines(lines);
  const auto is_afterthought = [](std::string_view line) {
    return line.starts_with("Exception ignored") || line.starts_with("Exception in thread");
  };
  error.words.erase(std::ranges::find_if(error.words, is_afterthought), error.words.end());
  return error;
}

}  // namespace jitprobe
