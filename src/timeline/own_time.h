// Splits the ledger's row for the program, as far as can be seen from outside it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "timeline/ledger.h"

namespace jitprobe::analysis {

struct Package {
  std::string name;
  Nanos importing{};                // A part of the program's own time.
  Nanos libraries{};                // A part of the library loads.
  std::string initialising_module;  // Its module whose import initialises CUDA, if any.
};

struct OwnTime {
  struct Use {
    Nanos cpu{};
    Nanos disk{};
    Nanos waiting{};
  };

  Nanos before_cuda{};  // Until the first call to the driver.
  Nanos after_cuda{};
  std::optional<Use> use;  // Nothing if jitprobe did not start the program itself.
  Nanos importing{};
  std::vector<Package> packages;  // The slowest first.
};

OwnTime split_own_time(const Timeline& timeline, const Ledger& ledger);

}  // namespace jitprobe::analysis
