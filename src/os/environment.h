#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace jitprobe::launch {

// A process's variables, in their order.
class Environment {
 public:
  static Environment inherited();

  std::optional<std::string> get(std::string_view name) const;
  void set(std::string_view name, std::string_view value);
  void unset(std::string_view name);

  // NAME=VALUE.
  const std::vector<std::string>& entries() const { return entries_; }
  std::vector<std::string_view> views() const { return {entries_.begin(), entries_.end()}; }

 private:
  std::vector<std::string> entries_;
};

}  // namespace jitprobe::launch
