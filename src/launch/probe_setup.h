#pragma once

#include <string>
#include <utility>
#include <vector>

#include "launch/environment.h"
#include "trace/records.h"

namespace jitprobe::launch {

struct ProbeSetup {
  std::vector<std::pair<std::string_view, std::string>> variables;  // To set in the target.
  std::vector<std::pair<trace::Source, std::string>> left_out;      // With the reason.
};

// How to bring the probe into a target that would otherwise run in `environment`.
// A user's own LD_AUDIT, CUDA_INJECTION64_PATH and NVTX_INJECTION64_PATH keep working.
ProbeSetup plan_probe(const Environment& environment, const std::string& trace_path);

}  // namespace jitprobe::launch
