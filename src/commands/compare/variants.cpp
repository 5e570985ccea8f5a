#include "commands/compare/variants.h"

#include "cuda/frameworks/frameworks.h"
#include "cuda/variables/driver_settings.h"
#include "cuda/variables/names.h"
#include "os/environment.h"
#include "support/error.h"
#include "support/text.h"

namespace jitprobe::commands::compare {
namespace {

// An experiment sets one switch. The user's others, and a small cache limit, would confound it.
Variant experiment(std::string_view name, Variant::Cache cache, std::string_view turned_on = {}) {
  Variant variant{.name = std::string(name), .cache = cache, .is_standard = true};
  for (const std::string_view each :
       {variable::cache_disable, variable::force_ptx_jit, variable::force_jit,
        variable::disable_ptx_jit, variable::disable_jit}) {
    variant.variables.emplace(each, each == turned_on ? std::optional("1") : std::nullopt);
  }
  variant.variables.emplace(variable::cache_max_size, std::to_string(largest_cache_limit));
  return variant;
}

// One that also covers the frameworks' caches and Python's bytecode.
Variant with_all_caches(Variant variant) {
  variant.variables.emplace(variable::no_bytecode, std::nullopt);
  variant.folder_variables.emplace_back(variable::bytecode_folder);
  for (const Framework& framework : frameworks()) {
    if (framework.cache.variable.empty()) continue;
    variant.folder_variables.emplace_back(framework.cache.variable);
    for (const Framework::Switch& off : framework.cache.switches)
      variant.variables.emplace(off.variable, std::nullopt);
    std::string_view value = framework.cache.extra_setting;
    const std::string_view name = next_field(value, '=');
    if (!name.empty()) variant.variables.emplace(name, value);
  }
  return variant;
}

}  // namespace

std::vector<Variant> standard_variants() {
  using Cache = Variant::Cache;
  // A warm cache would let CUDA_DISABLE_PTX_JIT pass, and so prove nothing.
  return {{.name = std::string(variant_name::as_is), .is_standard = true},
          experiment(variant_name::cold, Cache::empty),
          experiment(variant_name::warm, Cache::warm),
          experiment(variant_name::cache_disabled, Cache::empty, variable::cache_disable),
          experiment(variant_name::jit_disabled, Cache::empty, variable::disable_ptx_jit),
          experiment(variant_name::forced_jit, Cache::empty, variable::force_ptx_jit),
          with_all_caches(experiment(variant_name::all_cold, Cache::empty)),
          with_all_caches(experiment(variant_name::all_warm, Cache::warm))};
}

Variant eager_variant() {
  return {std::string(variant_name::eager),
          Variant::Cache::copy_of_users,
          {{std::string(variable::module_loading), "EAGER"}}};
}

Variant parse_variant(std::string_view text) {
  const auto malformed = [text] {
    return Error(format("'{}' is not like NAME:VAR=VALUE,VAR=VALUE", text));
  };
  std::string_view rest = text;
  Variant variant{std::string(next_field(rest, ':'))};
  if (!contains(text, ":") || !is_word(variant.name, "-_.")) throw malformed();
  std::optional<std::string>* last = nullptr;
  while (!rest.empty()) {
    const std::string_view field = next_field(rest, ',');
    std::string_view value = field;
    const std::string name = os::canonical_variable(next_field(value, '='));
    if (name == variable::cache_path)
      throw Error(format("every variant has a private cache, so none can set {}", name));
    if (contains(field, "=") && is_word(name, "_")) {
      last = &(variant.variables[name] = value);
    } else if (last != nullptr) {
      **last += format(",{}", field);  // As in CUDA_VISIBLE_DEVICES=0,1.
    } else {
      throw malformed();
    }
  }
  return variant;
}

std::optional<std::string> find_override(const Variant& variant, std::string_view cache,
                                         const trace::Setting& seen) {
  const auto describe = [&seen](std::string_view name) {
    const auto value = find_value(seen.variables, name);
    return format(
        "the process saw {}; a wrapper script, the debugger or the program overrides the "
        "experiment",
        value ? format("{}={}", name, *value) : format("no {}", name));
  };
  if (seen.cache != cache) return describe(variable::cache_path);
  for (const auto& [name, wanted] : variant.variables) {
    const auto value = find_value(seen.variables, name);
    const bool is_off_anyway = !wanted && number_as_driver_reads(value.value_or("")) != 1;
    // A script's own cache limit does no harm unless it is too small, which the run then reports.
    const bool is_only_a_limit =
        variant.cache != Variant::Cache::copy_of_users && name == variable::cache_max_size;
    // A trace holds values with their credentials masked.
    const bool is_as_wanted = value && wanted ? masked(*value) == masked(*wanted) : value == wanted;
    if (variable::belongs_in_trace(name) && !is_as_wanted && !is_off_anyway && !is_only_a_limit)
      return describe(name);
  }
  return std::nullopt;
}

}  // namespace jitprobe::commands::compare
