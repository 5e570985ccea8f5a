#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace jitprobe::os {

// A process's variables, in their order.
class Environment {
 public:
  Environment() = default;
  explicit Environment(std::vector<std::string> entries) : entries_(std::move(entries)) {}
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

// The spelling that an Environment keeps. Windows ignores case, so there it is in capitals.
std::string canonical_variable(std::string_view name);

// These three are about jitprobe's own variables. One that is not set gives an empty value.
std::string environment_value(std::string_view name);
void set_variable(std::string_view name, const std::string& value);
void unset_variable(std::string_view name);

// The files of that name in the folders of PATH, in its order.
std::vector<std::string> find_on_path(std::string_view name,
                                      const Environment& environment = Environment::inherited());

}  // namespace jitprobe::os
