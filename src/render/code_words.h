// Finds the code in a sentence of advice, so that a page can set it as code.
#pragma once

#include <string_view>
#include <vector>

namespace jitprobe::render {

struct ProsePiece {
  std::string_view text;
  bool is_code = false;
};

// Code is what stands between backticks, which are left out, and any word with the look of a flag,
// a variable, a path, a call or a dotted name.
std::vector<ProsePiece> split_at_code(std::string_view text);

}  // namespace jitprobe::render
