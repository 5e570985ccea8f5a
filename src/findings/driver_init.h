// One call of cuInit, as a trace or `doctor` saw it, and the findings that it can give.
#pragma once

#include <set>

#include "findings/finding.h"
#include "timeline/timeline.h"

namespace jitprobe::analysis {

struct DriverInit {
  int result = 0;
  Nanos time{};
  std::string driver;  // The libcuda in use.
  Variables variables;
  size_t visible_gpus = 0;
  std::set<int> used_gpus;  // By the whole program. Empty if that is unknown.
  std::optional<trace::Installation> installation;
  bool is_wsls = false;  // Whether that libcuda is the one of WSL2.
  uint64_t address_limit = 0;
};

DriverInit driver_init_of(const Timeline& timeline, const Span& span);

bool uses_wsls_driver(const Process& process);

// How to give the driver the libraries that it lacks. It has no full stop.
std::string advise_jit_libraries(bool is_wsls_driver);

Finding driver_failed_finding(const DriverInit& init);
Finding slow_init_finding(const DriverInit& init);
Finding stub_finding(Text stub, Text call);

}  // namespace jitprobe::analysis
