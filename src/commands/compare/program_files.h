#pragma once

#include "commands/compare/comparison.h"

namespace jitprobe::commands::compare {

// What `inspect` says of the files that the runs loaded, for runs whose loads of code were not
// seen.
struct ProgramFiles {
  analysis::Findings predicted;
  std::set<std::string> without_portable_ptx;
};

ProgramFiles inspect_program(const Comparison& comparison);

}  // namespace jitprobe::commands::compare
