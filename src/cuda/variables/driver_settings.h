// What the driver makes of its variables. Measured on driver 580: it reads numbers as atoi does,
// and a switch is on only at exactly 1.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace jitprobe {

// NAME=VALUE.
using Variables = std::span<const std::string_view>;

inline constexpr uint64_t default_cache_limit = uint64_t{1} << 30U;
inline constexpr uint64_t tegras_cache_limit = uint64_t{1} << 28U;
inline constexpr uint64_t largest_cache_limit = uint64_t{1} << 32U;

struct DriverSettings {
  // For each switch, the variable that turned it on; empty if it is off.
  std::string_view force_jit;
  std::string_view disable_jit;
  std::string_view disable_cache;
  std::string_view blocking_launches;
  std::string_view force_tile_jit;
  std::string_view disable_tile_jit;
  uint64_t cache_limit = default_cache_limit;
  bool is_cache_limit_set = false;

  // NVIDIA documents a smaller cache for its embedded platforms, such as Jetson.
  void take_tegras_defaults() {
    if (!is_cache_limit_set) cache_limit = tegras_cache_limit;
  }

  bool is_cache_limit_lowered() const {
    return is_cache_limit_set && cache_limit < default_cache_limit;
  }
};

std::optional<std::string_view> find_value(Variables variables, std::string_view name);

// The number that the driver reads from `value`: 4 from "4G", 0 from "true".
int64_t number_as_driver_reads(std::string_view value);

DriverSettings read_driver_settings(Variables variables);

}  // namespace jitprobe
