#include "support/symbol_names.h"

#include <algorithm>
#include <array>
#include <vector>

#include "support/text.h"

namespace jitprobe {
namespace {

// In the Itanium C++ ABI, a nested name is _ZN, qualifiers, and each part behind its length. A
// further Z leads to the function that a lambda lies in, and St stands for std.
std::vector<std::string> leading_parts(std::string_view symbol) {
  std::vector<std::string> parts;
  symbol.remove_prefix(std::min(symbol.size(), symbol.find_first_not_of("_ZNKVROL")));
  if (consume(symbol, "St")) parts.emplace_back("std");
  while (const auto length = consume_number<size_t>(symbol)) {
    parts.emplace_back(first(symbol, std::min(*length, symbol.size())));
    symbol.remove_prefix(parts.back().size());
    if (parts.back().starts_with("_GLOBAL__N")) parts.pop_back();
  }
  return parts;
}

// Rust writes what a C++ name cannot hold between dollar signs, and ends with a hash.
std::string without_rust_escapes(std::string name) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 16> escapes{{{"_$LT$", "<"},
                                                                                   {"$LT$", "<"},
                                                                                   {"$GT$", ">"},
                                                                                   {"$LP$", "("},
                                                                                   {"$RP$", ")"},
                                                                                   {"$RF$", "&"},
                                                                                   {"$BP$", "*"},
                                                                                   {"$C$", ","},
                                                                                   {"$u20$", " "},
                                                                                   {"$u3b$", ";"},
                                                                                   {"$u5b$", "["},
                                                                                   {"$u5d$", "]"},
                                                                                   {"_$u7b$", "{"},
                                                                                   {"$u7b$", "{"},
                                                                                   {"$u7d$", "}"},
                                                                                   {"..", "::"}}};
  constexpr size_t hash_digits = 16;
  if (const size_t hash = name.rfind("::h");
      hash != std::string::npos && name.size() == hash + 3 + hash_digits &&
      name.find_first_not_of("0123456789abcdef", hash + 3) == std::string::npos)
    name.resize(hash);
  if (!contains(name, "$")) return name;
  for (const auto& [escape, meaning] : escapes) {
    for (size_t at = 0; (at = name.find(escape, at)) != std::string::npos;)
      name.replace(at, escape.size(), meaning);
  }
  return name;
}

}  // namespace

std::string readable_symbol(std::string_view symbol) {
  std::string name = demangled(symbol);
  if (name.starts_with("_Z")) {
    if (const auto parts = leading_parts(name); !parts.empty()) name = join(parts, "::");
  }
  return without_rust_escapes(std::move(name));
}

}  // namespace jitprobe
