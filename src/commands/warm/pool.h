// Compiles images in parallel. Each helper is a process, because threads that share a context take
// turns in the driver, and because a compile may crash or use up the memory.
#pragma once

#include <functional>

#include "commands/warm/loader.h"

namespace jitprobe::commands::warm {

struct Limits {
  size_t jobs = 1;
  uint64_t memory = 0;
};

// Compiles those that are missing, in their order, and marks each compiled or failed. `goes_on` is
// called after each, and each second; once it returns false, no more are begun.
void compile_missing(std::vector<Image>& images, const LoaderSetting& setting, const Limits& limits,
                     const std::function<bool()>& goes_on);

}  // namespace jitprobe::commands::warm
