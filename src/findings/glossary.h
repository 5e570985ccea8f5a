// What each finding and each of the driver's variables means, for `explain` and `doctor`.
#pragma once

#include <span>
#include <string_view>

namespace jitprobe::analysis {

struct Term {
  std::string_view name;
  std::string_view meaning;
  std::string_view advice;
};

std::span<const Term> finding_terms();
std::span<const Term> variable_terms();

// Null if there is none. Case is ignored.
const Term* find_term(std::string_view name);

// Empty unless the driver reads a variable of exactly this name.
std::string_view effect_of_variable(std::string_view name);

}  // namespace jitprobe::analysis
