// All that `doctor` says of this machine.
#pragma once

#include <string>
#include <vector>

#include "cuda/binaries/links/predicted_faults.h"
#include "cuda/cache/location.h"
#include "cuda/driver/trials.h"
#include "cuda/driver/wsl.h"
#include "findings/finding.h"
#include "os/environment.h"

namespace jitprobe::commands::doctor {

struct MachineState {
  driver::StartTrial start;  // With the shortest times of a few trials.
  driver::PtxTrial ptx;
  std::vector<driver::Gpu> managed_gpus;  // As NVML shows them, whatever the variables say.
  std::string kernel_module;
  driver::ClosedDevice closed_device;
  std::vector<std::string> drivers;
  std::vector<binaries::Shadowing> shadowing;
  cache::Location cache;
  std::string jit_compiler;            // Empty if it is not there,
  std::string cupti;                   // as is this.
  std::vector<std::string> variables;  // NAME=VALUE.
  analysis::Findings findings;

  bool has_wsls_driver() const {
    return !ptx.wsl_driver.empty() || driver::is_from_wsl(start.library);
  }
};

MachineState examine(const os::Environment& environment);

analysis::Findings find_machine_findings(const MachineState& machine);

}  // namespace jitprobe::commands::doctor
