// The experiments of `compare`.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "trace/records.h"

namespace jitprobe::commands::compare {

struct Variant {
  enum class Cache : uint8_t { copy_of_users, empty, warm };

  std::string name;
  Cache cache = Cache::copy_of_users;
  std::map<std::string, std::optional<std::string>, std::less<>>
      variables;  // Without a value: unset.
  std::string debugger;
  // Each of these variables gets a private folder. It starts empty in every run if `cache` does.
  std::vector<std::string> folder_variables;
  std::vector<std::string> fix_commands;  // For a variant that tries a fix,
  bool is_trial = false;                  // on top of those that had helped.
  bool has_helped = false;                // The trial has shown that, so it needs no rank test.
  bool is_standard = false;               // The verdict compares it with others than the baseline.
};

namespace variant_name {
inline constexpr std::string_view as_is = "as-is";
inline constexpr std::string_view cold = "cold";
inline constexpr std::string_view warm = "warm";
inline constexpr std::string_view cache_disabled = "cache-disabled";
inline constexpr std::string_view jit_disabled = "jit-disabled";
inline constexpr std::string_view forced_jit = "forced-jit";
inline constexpr std::string_view all_cold = "all-cold";
inline constexpr std::string_view all_warm = "all-warm";
inline constexpr std::string_view eager = "eager";
inline constexpr std::string_view debugger = "debugger";
}  // namespace variant_name

std::vector<Variant> standard_variants();

Variant eager_variant();

// "NAME:VAR=VALUE,...". Throws Error.
Variant parse_variant(std::string_view text);

// How a process's variables depart from the variant, which ran with its cache in `cache`.
std::optional<std::string> find_override(const Variant& variant, std::string_view cache,
                                         const trace::Setting& seen);

}  // namespace jitprobe::commands::compare
