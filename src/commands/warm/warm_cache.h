// Fills the driver's cache ahead of a program's first start. Only the driver writes to the cache.
#pragma once

#include "commands/common/progress_bar.h"
#include "commands/warm/pool.h"
#include "cuda/cache/location.h"
#include "cuda/driver/machine.h"
#include "support/time.h"

namespace jitprobe::commands::warm {

struct WarmResult {
  std::vector<driver::Gpu> gpus;  // One of each architecture.
  cache::Location cache;          // Afterwards.
  Workload selection;
  std::optional<uint64_t> needed_limit;  // Nothing if the cache's limit is enough.
  Nanos time{};

  size_t count(Image::State state) const;
  bool has_succeeded() const;
};

// Throws Error if there is no driver to compile with.
WarmResult warm_cache(const Sources& sources, const cache::Location& place, const Limits& limits,
                      ProgressBar& bar);

}  // namespace jitprobe::commands::warm
