#include "commands/doctor/machine_state.h"

#include <algorithm>

#include "cuda/binaries/library_search.h"
#include "cuda/driver/toolkit.h"
#include "cuda/variables/names.h"
#include "support/error.h"
#include "support/text.h"

namespace jitprobe::commands::doctor {
namespace {

driver::StartTrial find_floor() {
  constexpr int trials = 3;
  driver::StartTrial floor = driver::try_start();
  for (int trial = 1; trial < trials && floor.init_result == 0; ++trial) {
    const driver::StartTrial next = driver::try_start();
    if (next.init_result != 0 || next.context_result != 0) break;
    floor.init = std::min(floor.init, next.init);
    floor.context = std::min(floor.context, next.context);
  }
  return floor;
}

std::string find_jit_compiler(const MachineState& machine) {
  // Under WSL, a copy on the library path would be that of a Linux driver.
  if (!machine.ptx.compiler.empty() || machine.has_wsls_driver()) return machine.ptx.compiler;
  const auto copies = binaries::find_library_copies("libnvidia-ptxjitcompiler.so.1");
  return copies.empty() ? "" : copies.front();
}

std::string look_for_cupti(const os::Environment& environment) {
  try {
    return driver::find_cupti(environment);
  } catch (const Error&) {
    return "";
  }
}

}  // namespace

MachineState examine(const os::Environment& environment) {
  MachineState machine{.start = find_floor(),
                       .managed_gpus = driver::query_machine().gpus,
                       .kernel_module = driver::kernel_module_version(),
                       .closed_device = driver::find_closed_device(),
                       .drivers = driver::installed_drivers(),
                       .shadowing = binaries::find_shadowing(),
                       .cupti = look_for_cupti(environment)};
  if (machine.start.init_result == 0) machine.ptx = driver::try_ptx(true);
  machine.jit_compiler = find_jit_compiler(machine);
  const auto& gpus = machine.start.gpus;
  machine.cache = cache::find_location(
      environment.views(), {}, gpus.empty() ? std::nullopt : std::optional(gpus.front().arch));
  for (const std::string& entry : environment.entries()) {
    const std::string_view name = first(entry, entry.find('='));
    if (name != variable::home && variable::belongs_in_trace(name))
      machine.variables.push_back(masked(entry));
  }
  std::ranges::sort(machine.variables);
  machine.findings = find_machine_findings(machine);
  return machine;
}

}  // namespace jitprobe::commands::doctor
