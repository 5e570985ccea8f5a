#include "cuda/frameworks/places.h"

#include "cuda/frameworks/knowledge.h"
#include "os/files.h"
#include "support/text.h"
#include "support/views.h"

namespace jitprobe {
namespace {

// It is read at its first use, which in a recorded run comes after the launch.
const Knowledge& built_in_knowledge() {
  static const Knowledge knowledge(place_files);
  return knowledge;
}

// A star at either end of the pattern stands for any text.
bool matches(std::string_view pattern, std::string_view name) {
  const bool is_open_at_start = consume(pattern, "*");
  if (!pattern.ends_with('*')) return is_open_at_start ? name.ends_with(pattern) : name == pattern;
  pattern.remove_suffix(1);
  return is_open_at_start ? contains(name, pattern) : name.starts_with(pattern);
}

bool holds(const Place& place, std::string_view file, std::string_view function) {
  return std::ranges::any_of(place.frames, [&](std::string_view name) {
    const std::string_view path = next_field(name, ':');
    return (name.empty() ? function != "<module>" : matches(name, function)) &&
           contains(file, path);
  });
}

}  // namespace

std::span<const Framework> frameworks() { return built_in_knowledge().frameworks; }

std::span<const Place> known_places() { return built_in_knowledge().places; }

std::span<const KnownFailure> known_failures() { return built_in_knowledge().failures; }

const KnownLibrary* find_known_library(std::string_view name) {
  const auto is_it = [name](std::string_view pattern) {
    return os::matches_pattern(std::string(pattern), std::string(name));
  };
  for (const KnownLibrary& library : built_in_knowledge().libraries) {
    if (std::ranges::any_of(library.names, is_it)) return &library;
  }
  return nullptr;
}

std::vector<const Place*> places_at(std::string_view file, std::string_view function) {
  std::vector<const Place*> found;
  for (const Place& place : known_places()) {
    if (holds(place, file, function)) found.push_back(&place);
  }
  return found;
}

std::optional<ExportLine> parse_export(std::string_view line) {
  if (!consume(line, "export ")) return std::nullopt;
  const std::string_view name = next_field(line, '=');
  const bool is_added = consume(line, format("\"${} ", name));
  if (is_added && line.ends_with('"')) line.remove_suffix(1);
  return ExportLine{name, line, is_added};
}

std::vector<std::string_view> variables_of_places() {
  std::vector<std::string_view> names;
  for (const Place& place : known_places()) {
    for (const std::string_view line : place.advice.lines) {
      if (const auto setting = parse_export(line)) names.push_back(setting->name);
    }
  }
  return names;
}

const Framework* framework_at(std::string_view file, std::string_view function, Place::Role role) {
  for (const Place& place : known_places()) {
    if (place.role == role && holds(place, file, function)) return place.framework;
  }
  return nullptr;
}

}  // namespace jitprobe
