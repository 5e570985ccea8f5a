// What `warm` gives to the driver.
#pragma once

#include <string>
#include <vector>

#include "cuda/binaries/walk.h"
#include "support/time.h"
#include "trace/trace.h"

namespace jitprobe::commands::warm {

struct Extent {
  uint64_t offset;
  uint64_t size;
};

struct Image {
  enum class State : uint8_t { missing, was_cached, compiled, failed };

  std::string file;
  Extent container;
  std::vector<Extent> link_inputs;  // If it is a device link.
  uint64_t ptx_bytes = 0;
  cuda::Arch gpu;
  State state = State::missing;
  int result = 0;  // The driver's, if it failed.
  Nanos time{};
};

struct Workload {
  std::vector<Image> images;
  std::vector<binaries::FileProblem> errors;
  std::vector<std::string> notes;
};

struct Sources {
  std::vector<std::string> paths;
  std::optional<trace::Trace> trace;
  bool all = false;
};

// The largest come first, so that none of them is left to run alone at the end.
Workload select_images(const Sources& sources, const image::Host& host);

}  // namespace jitprobe::commands::warm
