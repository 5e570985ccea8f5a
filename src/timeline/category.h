// The rows of the ledger. Their ids are part of the JSON reports.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

#include "support/time.h"

namespace jitprobe::analysis {

enum class Category : uint8_t {
  scheduling,
  image_pull,
  container_create,
  nvidia_hook,
  library_load,
  driver_init,
  context,
  module_load,
  jit_compile,
  cache_read,
  cache_write,
  runtime_compile,
  debugger,
  jitprobe,
  program,
};

struct CategoryNames {
  std::string_view id;
  std::string_view label;
};

// In the order of the reports.
inline constexpr std::array all_categories{
    Category::library_load, Category::driver_init,      Category::context,
    Category::module_load,  Category::jit_compile,      Category::cache_read,
    Category::cache_write,  Category::runtime_compile,  Category::scheduling,
    Category::image_pull,   Category::container_create, Category::nvidia_hook,
    Category::debugger,     Category::jitprobe,         Category::program};

constexpr CategoryNames names_of(Category category) {
  switch (category) {
    case Category::scheduling:
      return {"scheduling", "pod scheduling"};
    case Category::image_pull:
      return {"image-pull", "image pull"};
    case Category::container_create:
      return {"container-create", "container creation"};
    case Category::nvidia_hook:
      return {"nvidia-hook", "NVIDIA hook"};
    case Category::library_load:
      return {"library-load", "library load"};
    case Category::driver_init:
      return {"driver-init", "driver init"};
    case Category::context:
      return {"context", "context creation"};
    case Category::module_load:
      return {"module-load", "loading GPU code"};
    case Category::jit_compile:
      return {"jit-compile", "PTX compile"};
    case Category::cache_read:
      return {"cache-read", "cache read"};
    case Category::cache_write:
      return {"cache-write", "cache write"};
    case Category::runtime_compile:
      return {"runtime-compile", "run-time compile"};
    case Category::debugger:
      return {"debugger", "debugger"};
    case Category::jitprobe:
      return {"jitprobe", "jitprobe itself"};
    case Category::program:
      return {"program", "the program's own"};
  }
  return {};
}

constexpr bool is_before_program(Category category) {
  return category == Category::scheduling || category == Category::image_pull ||
         category == Category::container_create || category == Category::nvidia_hook;
}

// Whether the time went to libraries, the driver or a compiler, which the program asked for.
constexpr bool is_requested_by_program(Category category) {
  return category != Category::debugger && category != Category::jitprobe &&
         category != Category::program && !is_before_program(category);
}

// One value for each category.
template <class Value>
class PerCategory {
 public:
  Value& operator[](Category category) { return values_[index_of(category)]; }
  const Value& operator[](Category category) const { return values_[index_of(category)]; }

  auto begin() const { return values_.begin(); }
  auto end() const { return values_.end(); }

 private:
  static constexpr size_t index_of(Category category) {
    return static_cast<size_t>(std::ranges::find(all_categories, category) -
                               all_categories.begin());
  }

  std::array<Value, all_categories.size()> values_{};
};

using TimeByCategory = PerCategory<Nanos>;

}  // namespace jitprobe::analysis
