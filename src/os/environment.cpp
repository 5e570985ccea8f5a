#include "os/environment.h"

#include <unistd.h>

#include "support/views.h"

namespace jitprobe::launch {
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

}  // namespace jitprobe::launch
