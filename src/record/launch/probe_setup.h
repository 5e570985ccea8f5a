#pragma once

#include <string>
#include <utility>
#include <vector>

#include "os/environment.h"
#include "trace/records.h"

namespace jitprobe::launch {

// The sources of driver calls. Once CUPTI has been used, attaching cuda-gdb crashes a program.
enum class Sources : uint8_t {
  loader_or_cupti,  // CUPTI only where the loader source has to step aside.
  loader_and_cupti_if_allowed,
  // These three are the user's choice, which overrules JITPROBE_CUPTI=none.
  loader,
  cupti,
  both,
};

// Throws Error.
Sources parse_sources(const std::string& text);

struct ProbeChoice {
  Sources sources = Sources::loader_or_cupti;
  bool records_crash_stack = false;
  std::string awaited_range;
};

// One of the probes, or the entry point for containers. Throws Error.
std::string find_own_file(std::string_view name);

struct ProbeSetup {
  std::vector<std::pair<std::string_view, std::string>> variables;  // To set in the target.
  std::vector<std::pair<trace::Source, std::string>> left_out;      // With the reason.
  trace::SourceChoice sources{};                                    // For trace::Header.
  uint64_t home_namespace = 0;                                      // For trace::process_key.
};

// The loader source's part of plan_probe. Linux only. Throws Error.
void plan_loader_source(const os::Environment& environment, ProbeSetup& setup);

// How to bring the probe into a target that would otherwise run in `environment`. A user's own
// LD_AUDIT, CUDA_INJECTION64_PATH and NVTX_INJECTION64_PATH keep working, as does another jitprobe.
ProbeSetup plan_probe(const os::Environment& environment, const std::string& trace_path,
                      const ProbeChoice& choice);

}  // namespace jitprobe::launch
