#include "cuda/frameworks/lookup.h"

#include "support/text.h"

namespace jitprobe {

const Framework* framework_listing(std::string_view Framework::Functions::*list,
                                   std::string_view file, std::string_view function) {
  for (const Framework& framework : frameworks) {
    for (std::string_view rest = framework.functions.*list; !rest.empty();) {
      std::string_view name = next_field(rest, ' ');
      const std::string_view path = next_field(name, ':');
      if ((name.empty() ? function != "<module>" : name == function) && contains(file, path))
        return &framework;
    }
  }
  return nullptr;
}

const Framework* framework_compiling(std::string_view source, Variables variables) {
  for (const Framework& framework : frameworks) {
    const Framework::Cache& cache = framework.cache;
    if (cache.own_folder_mark.empty() || !framework.functions.compile.empty() ||
        framework.hosts_caches)
      continue;
    const std::string_view chosen = find_value(variables, cache.variable).value_or("");
    if (contains(source, cache.own_folder_mark) || (!chosen.empty() && source.starts_with(chosen)))
      return &framework;
  }
  return nullptr;
}

std::string cache_folder_of(const Framework::Cache& cache, Variables variables) {
  const auto value_of = [&](std::string_view name) {
    return find_value(variables, name).value_or("");
  };
  std::string_view folder = cache.default_folder;
  if (!value_of(cache.variable).empty())
    return format("{}{}", value_of(cache.variable), cache.below_variable);
  if (!value_of(cache.home_variable).empty() && consume(folder, "~"))
    return format("{}{}", value_of(cache.home_variable), folder);
  if (!value_of(variable::user_caches).empty() && cache.follows_xdg && consume(folder, "~/.cache"))
    return format("{}{}", value_of(variable::user_caches), folder);
  if (!value_of(variable::home).empty() && consume(folder, "~"))
    return format("{}{}", value_of(variable::home), folder);
  return std::string(folder);
}

std::string switch_that_disables(const Framework::Cache& cache, Variables variables) {
  for (const std::string& setting : split(cache.off_switches, ' ')) {
    if (std::ranges::any_of(variables, [&](auto own) { return equal_ignoring_case(own, setting); }))
      return setting;
  }
  return {};
}

const Framework& keeper_of_cache(const Framework& own, std::string_view folder) {
  const auto* host = std::ranges::find_if(frameworks, [folder](const Framework& each) {
    return each.hosts_caches && contains(folder, each.cache.own_folder_mark);
  });
  return host == frameworks.end() ? own : *host;
}

}  // namespace jitprobe
