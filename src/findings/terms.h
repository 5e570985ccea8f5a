// The jargon of the reports, in plain words.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace jitprobe::analysis {

struct Term {
  std::string name;  // One word, as `explain` takes it.
  std::string meaning;
};

// Without those that name an architecture, such as sm_90, which are made on demand.
std::vector<Term> all_terms();

// By its name or by any way that a report spells it, in any case.
std::optional<Term> find_term(std::string_view words);

// Those that the text uses, the most basic first.
std::vector<Term> terms_in(std::string_view text);

}  // namespace jitprobe::analysis
