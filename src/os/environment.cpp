#include "os/environment.h"

#include <unistd.h>

#include <cstdlib>

#include "os/files.h"
#include "support/text.h"
#include "support/views.h"

namespace jitprobe::os {
namespace {

auto is_named(std::string_view name) {
  return [name](std::string_view entry) { return consume(entry, name) && entry.starts_with('='); };
}

}  // namespace

Environment Environment::inherited() {
  Environment environment;
  for (char** entry = environ; *entry != nullptr; ++entry)
    environment.entries_.emplace_back(*entry);
  return environment;
}

std::optional<std::string> Environment::get(std::string_view name) const {
  const auto found = std::ranges::find_if(entries_, is_named(name));
  return found == entries_.end() ? std::nullopt : std::optional(found->substr(name.size() + 1));
}

void Environment::set(std::string_view name, std::string_view value) {
  unset(name);
  entries_.push_back(std::string(name) + '=' + std::string(value));
}

void Environment::unset(std::string_view name) { std::erase_if(entries_, is_named(name)); }

std::string environment_value(std::string_view name) {
  const char* value = std::getenv(std::string(name).c_str());
  return value == nullptr ? "" : value;
}

void set_variable(std::string_view name, const std::string& value) {
  setenv(std::string(name).c_str(), value.c_str(), 1);
}

void unset_variable(std::string_view name) { unsetenv(std::string(name).c_str()); }

std::vector<std::string> find_on_path(std::string_view name, const Environment& environment) {
  std::vector<std::string> found;
  for (const std::string& folder : split(environment.get("PATH").value_or(""), ':')) {
    std::string path = format("{}/{}", folder.empty() ? "." : folder, name);
    if (is_regular_file(path)) found.push_back(std::move(path));
  }
  return found;
}

}  // namespace jitprobe::os
