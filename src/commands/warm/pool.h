// Compiles images in parallel. Each helper is a process, because a compile may crash or use up the
// memory. Threads would save some cuInit calls, about 0.2 s in all, but driver 580's lock on the
// cache's index does not keep them apart, so the index comes out short.
#pragma once

#include <functional>

#include "commands/warm/loader.h"

namespace jitprobe::commands::warm {

struct Limits {
  size_t jobs = 1;
  uint64_t memory = 0;
};

struct PoolHooks {
  // Called after each compile, and each second. Once it returns false, no more are begun.
  std::function<bool()> goes_on;
  // Called for each image that was compiled, once its helper has been given the next one.
  std::function<void(size_t image)> on_compiled;
};

// Compiles those that are missing, in their order, and marks each compiled or failed.
void compile_missing(std::vector<Image>& images, const LoaderSetting& setting, const Limits& limits,
                     const PoolHooks& hooks);

}  // namespace jitprobe::commands::warm
