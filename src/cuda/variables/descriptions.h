// What each of the driver's variables does, for `explain` and `doctor`.
#pragma once

#include <span>
#include <string_view>

namespace jitprobe::variable {

struct Description {
  std::string_view name;
  std::string_view effect;
  std::string_view advice;
};

std::span<const Description> descriptions();

// Empty unless the driver reads a variable of exactly this name.
std::string_view effect_of(std::string_view name);

}  // namespace jitprobe::variable
