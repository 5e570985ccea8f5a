#include "record/collect/python/distributions.h"

#include <map>
#include <utility>

#include "os/files.h"
#include "support/text.h"
#include "support/views.h"

namespace jitprobe::collect::python {
namespace {

// A line such as `numpy[a,b]>=1.17; extra == "all"`.
Requirement parse_requirement(std::string_view line, std::string_view extra) {
  std::string_view wanted = trimmed(next_field(line, ';'));
  Requirement requirement{canonical_name(first(wanted, wanted.find_first_of(" [(<>=!~@")))};
  next_field(wanted, '[');
  for (const std::string& each : split(next_field(wanted, ']'), ','))
    requirement.extras.push_back(canonical_name(trimmed(each)));
  // With an `or`, the marker may hold without the extra.
  if (!contains(after(line, line.rfind(')') + 1), " or ")) {
    line = after(line, line.find("extra =="));
    line = after(after(line, line.find_first_of("\"'")), 1);
    if (!line.empty()) extra = first(line, line.find_first_of("\"'"));
  }
  requirement.only_for_extra = canonical_name(extra);
  return requirement;
}

std::set<std::string, std::less<>> read_packages(const std::string& info,
                                                 const std::set<std::string_view>& wanted) {
  std::string files = os::read_small_file(info + "/top_level.txt");
  if (trimmed(files).empty()) files = os::read_small_file(info + "/RECORD");
  std::set<std::string, std::less<>> packages;
  std::string_view previous;
  for (std::string_view rest = files; !rest.empty();) {
    const std::string_view file = next_field(rest, '\n');
    const std::string_view package = first(file, file.find_first_of("./,\r"));
    if (std::exchange(previous, package) != package && wanted.contains(package))
      packages.emplace(package);
  }
  return packages;
}

void read_metadata(const std::string& info, Distribution& distribution) {
  const bool is_egg = info.ends_with(".egg-info");
  const std::string metadata = os::read_small_file(info + (is_egg ? "/PKG-INFO" : "/METADATA"));
  for (std::string_view rest = metadata; !rest.empty();) {
    std::string_view line = next_field(rest, '\n');
    if (line.empty() || line == "\r") break;  // The description follows.
    if (consume(line, "Name:")) distribution.name = trimmed(line);
    if (consume(line, "Requires-Dist:"))
      distribution.requirements.push_back(parse_requirement(line, ""));
  }
  if (!is_egg) return;
  std::string extra;
  for (const std::string& line : split(os::read_small_file(info + "/requires.txt"), '\n')) {
    if (line.starts_with('[')) {
      extra = line.substr(1, line.find_first_of(":]") - 1);
    } else if (!trimmed(line).empty()) {
      distribution.requirements.push_back(parse_requirement(line, extra));
    }
  }
}

}  // namespace

std::string canonical_name(std::string_view name) {
  std::string canonical = upper_case(name);
  std::ranges::replace_if(
      canonical, [](char c) { return c == '_' || c == '.'; }, '-');
  return canonical;
}

std::vector<Distribution> find_distributions(const std::set<std::string_view>& folders,
                                             const std::set<std::string_view>& packages) {
  std::vector<Distribution> found;
  std::map<std::string, Distribution> others;
  for (const std::string_view folder : folders) {
    for (const std::string& info : os::expand_pattern(os::literal_pattern(folder) + "*.*-info")) {
      Distribution distribution{.packages = read_packages(info, packages)};
      read_metadata(info, distribution);
      // The name goes into a command for pip.
      if (!is_word(distribution.name, "-_.") || distribution.name.starts_with('-')) continue;
      if (distribution.packages.empty()) {
        const std::string name = canonical_name(distribution.name);
        others.emplace(name, std::move(distribution));
      } else {
        found.push_back(std::move(distribution));
      }
    }
  }
  for (size_t index = 0; index < found.size(); ++index) {
    const std::vector<Requirement> requirements = found[index].requirements;
    for (const Requirement& requirement : requirements) {
      if (!requirement.only_for_extra.empty()) continue;
      if (auto other = others.extract(requirement.name)) found.push_back(std::move(other.mapped()));
    }
  }
  return found;
}

const Distribution* find_requirer(const std::vector<Distribution>& all, std::string_view name) {
  std::set<std::pair<std::string, std::string>> asked_extras;
  for (const Distribution& each : all) {
    for (const Requirement& requirement : each.requirements) {
      if (!requirement.only_for_extra.empty()) continue;
      for (const std::string& extra : requirement.extras)
        asked_extras.emplace(requirement.name, extra);
    }
  }
  const std::string wanted = canonical_name(name);
  for (const Distribution& each : all) {
    const std::string own = canonical_name(each.name);
    const auto asks_for_it = [&](const Requirement& requirement) {
      return requirement.name == wanted &&
             (requirement.only_for_extra.empty() ||
              asked_extras.contains({own, requirement.only_for_extra}));
    };
    if (own != wanted && std::ranges::any_of(each.requirements, asks_for_it)) return &each;
  }
  return nullptr;
}

}  // namespace jitprobe::collect::python
