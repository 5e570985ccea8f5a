#pragma once

#include "commands/common/gate.h"
#include "commands/common/outputs.h"
#include "findings/diagnosis.h"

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
