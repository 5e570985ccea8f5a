#pragma once

#include "analysis/diagnosis.h"
#include "cli/gate.h"
#include "cli/outputs.h"

namespace jitprobe::cli {

// The flags and the last step that `run` and `report` share.
struct DiagnosisOutput {
  DiagnosisOutput(Flags& flags, int text_descriptor);

  // Returns whether a gate tripped.
  bool present(const trace::Trace& trace);
  bool present(analysis::Diagnosis diagnosis, const ChartMaker& charts);

  Outputs outputs;
  Gate gate;
};

}  // namespace jitprobe::cli
