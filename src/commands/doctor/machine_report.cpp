#include "commands/doctor/machine_report.h"

#include <algorithm>

#include "cuda/binaries/library_search.h"
#include "cuda/driver/toolkit.h"
#include "cuda/variables/names.h"
#include "support/error.h"
#include "support/text.h"

namespace jitprobe::doctor {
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

Component find_jit_compiler() {
  const std::vector<std::string> copies =
      image::find_library_copies("libnvidia-ptxjitcompiler.so.1");
  return copies.empty() ? Component{"", "it is not on the library path"}
                        : Component{copies.front()};
}

Component look_for_cupti(const launch::Environment& environment) {
  try {
    return {launch::find_cupti(environment)};
  } catch (const Error& error) {
    return {"", error.what()};
  }
}

}  // namespace

Checkup examine(const launch::Environment& environment) {
  Checkup checkup{.start = find_floor(),
                  .managed_gpus = driver::query_machine().gpus,
                  .kernel_module = driver::kernel_module_version(),
                  .drivers = driver::installed_drivers(),
                  .cache = cache::find_place(environment.views()),
                  .jit_compiler = find_jit_compiler(),
                  .cupti = look_for_cupti(environment)};
  if (checkup.start.init_result == 0) checkup.ptx = driver::try_ptx(true);
  for (const std::string& entry : environment.entries()) {
    const std::string_view name = first(entry, entry.find('='));
    if (name != variable::home && variable::belongs_in_trace(name))
      checkup.variables.push_back(masked(entry));
  }
  std::ranges::sort(checkup.variables);
  checkup.findings = find_ailments(checkup);
  return checkup;
}

}  // namespace jitprobe::doctor
