// Charges each instant of start-up once, to the innermost activity. Threads and processes that are
// busy at the same instant share it equally, and an instant with none is the program's own.
#pragma once

#include <array>
#include <string>

#include "support/intervals.h"
#include "timeline/timeline.h"

namespace jitprobe::analysis {

enum class Category : uint8_t {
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
  Text id;
  Text label;
};

inline constexpr auto category_names = std::to_array<CategoryNames>({
    {"library-load", "library load"},
    {"driver-init", "driver init"},
    {"context", "context creation"},
    {"module-load", "module load"},
    {"jit-compile", "PTX compile"},
    {"cache-read", "cache read"},
    {"cache-write", "cache write"},
    {"runtime-compile", "run-time compile"},
    {"debugger", "debugger"},
    {"jitprobe", "jitprobe itself"},
    {"program", "the program's own"},
});

constexpr const CategoryNames& names_of(Category category) {
  return category_names[static_cast<size_t>(category)];
}

struct OwnerShare {
  std::string owner;
  Nanos time;
};

struct LedgerRow {
  Category category{};
  Nanos time{};
  std::vector<OwnerShare> owners;  // Largest first; time with no known owner is not listed.
};

struct Ledger {
  std::vector<LedgerRow> rows;     // One for each category, in their order. They sum to the total.
  std::vector<Nanos> charged;      // To each work.
  std::vector<Interval> own_time;  // The instants of the program's own row, in order.
};

Category category_of(const Timeline& timeline, const Work& work);

Ledger build_ledger(const Timeline& timeline, Nanos end);

}  // namespace jitprobe::analysis
