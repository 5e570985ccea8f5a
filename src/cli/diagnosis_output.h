#pragma once

#include "cli/gate.h"
#include "cli/outputs.h"
#include "trace/trace.h"

namespace jitprobe::cli {

// The flags and the last step that `run` and `report` share.
struct DiagnosisOutput {
  DiagnosisOutput(Flags& flags, int text_descriptor);

  // Returns whether a gate tripped.
  bool present(const trace::Trace& trace);

  Outputs outputs;
  Gate gate;
};

}  // namespace jitprobe::cli
