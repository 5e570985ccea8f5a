// One call of cuInit, as a trace or `doctor` saw it, and the findings that it can give.
#pragma once

#include "findings/finding.h"
#include "timeline/timeline.h"

namespace jitprobe::analysis {

struct DriverInit {
  int result = 0;
  Nanos time{};
  std::string driver;  // The libcuda in use.
  Variables variables;
  size_t visible_gpus = 0;
  std::optional<trace::Installation> installation;
};

DriverInit driver_init_of(const Timeline& timeline, const Span& span);

Finding driver_failed_finding(const DriverInit& init);
Finding slow_init_finding(const DriverInit& init);
Finding stub_finding(Text stub, Text call);

}  // namespace jitprobe::analysis
