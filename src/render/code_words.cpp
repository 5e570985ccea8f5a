#include "render/code_words.h"

#include <algorithm>

#include "support/text.h"

namespace jitprobe::render {
namespace {

// The word without the punctuation that belongs to the sentence.
std::string_view bare_word(std::string_view word) {
  consume(word, "(");
  const auto closes_too_much = [&word] {
    return word.ends_with(')') && std::ranges::count(word, ')') > std::ranges::count(word, '(');
  };
  while (!word.empty() && (contains(".,;:", after(word, word.size() - 1)) || closes_too_much()))
    word.remove_suffix(1);
  if (word.ends_with("'s")) word.remove_suffix(2);
  return word;
}

bool is_lower(char c) { return c >= 'a' && c <= 'z'; }
bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }

bool looks_like_code(std::string_view word) {
  if (word.size() < 2) return false;
  const size_t dot = word.rfind('.');
  const bool is_dotted = dot < word.size() - 1 && is_lower(word[dot + 1]);
  const bool is_runtime_call = word.starts_with("cuda") && word.size() > 4 && is_upper(word[4]);
  return is_dotted || is_runtime_call || contains("-/~$", first(word, 1)) ||
         word.find_first_of("_=(") != std::string_view::npos;
}

// Of the "jitprobe warm" or the like with which the text begins, or else 0.
size_t length_of_command(std::string_view text) {
  std::string_view rest = text;
  if (!consume(rest, "jitprobe ")) return 0;
  const std::string_view command = bare_word(next_field(rest, ' '));
  return is_listed(command,
                   "attach bake cache compare diff doctor explain inspect report repro warm")
             ? static_cast<size_t>(command.end() - text.begin())
             : 0;
}

}  // namespace

std::vector<ProsePiece> split_at_code(std::string_view text) {
  std::vector<ProsePiece> pieces;
  size_t done = 0;
  const auto add_code = [&](size_t start, size_t end, size_t marks) {
    const std::string_view before = text.substr(done, start - done);
    const std::string_view code = text.substr(start + marks, end - start - 2 * marks);
    if (before == " " && !pieces.empty() && marks == 0 &&
        pieces.back().text.end() == before.begin()) {
      pieces.back().text = {pieces.back().text.begin(), code.end()};
    } else {
      if (!before.empty()) pieces.push_back({before});
      pieces.push_back({code, true});
    }
    done = end;
  };
  for (size_t at = 0; at < text.size();) {
    const std::string_view rest = after(text, at);
    const std::string_view word = bare_word(first(rest, rest.find(' ')));
    const size_t closing = rest.starts_with('`') ? rest.find('`', 2) : std::string_view::npos;
    if (closing != std::string_view::npos) {
      add_code(at, at + closing + 1, 1);
    } else if (const size_t length = length_of_command(rest); length != 0) {
      add_code(at, at + length, 0);
    } else if (looks_like_code(word)) {
      const auto start = static_cast<size_t>(word.begin() - text.begin());
      add_code(start, start + word.size(), 0);
    }
    at = std::min(text.find(' ', std::max(at, done)), text.size()) + 1;
  }
  if (done < text.size()) pieces.push_back({after(text, done)});
  return pieces;
}

}  // namespace jitprobe::render
