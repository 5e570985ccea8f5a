// What the findings share that stand for an error from loading device code.
#pragma once

#include "findings/finding.h"
#include "timeline/timeline.h"

namespace jitprobe::analysis {

struct LoadErrorText {
  std::string title;
  std::string cause;
  Fix fix;
};

struct LoadError {
  FindingId id;
  int code;
  // `rebuild` says how to give the image machine code, which cures most of these errors.
  LoadErrorText (*explain)(const Load& load, const Process& process, const Fix& rebuild);
};

// One finding for each file that met the error and did not get over it.
Findings find_load_errors(const Timeline& timeline, const LoadError& error);

// The errors that a library expected and went on from. They are notes, not findings.
std::vector<std::string> describe_handled_errors(const Timeline& timeline);

// "It holds only machine code for sm_80."
std::string describe_holdings(const Load& load);

}  // namespace jitprobe::analysis
