#include "findings/driver_init.h"

#include "cuda/driver/wsl.h"
#include "cuda/variables/names.h"

namespace jitprobe::analysis {
namespace {

std::set<int> find_used_gpus(const Timeline& timeline, const Process& process) {
  const auto visible_in = [](const Process& each) {
    return each.setting == nullptr ? std::nullopt
                                   : find_value(each.setting->variables, variable::visible_devices);
  };
  // A run that was ended early might have used more, and another process may number them otherwise.
  const bool is_known =
      timeline.target_exit != nullptr && timeline.marks.empty() &&
      timeline.target_exit->status == 0 && timeline.target_exit->signal == 0 &&
      std::ranges::all_of(timeline.processes, [&](const Process& each) {
        return !each.uses_cuda() || (!each.clues && visible_in(each) == visible_in(process));
      });
  if (!is_known) return {};
  std::set<int> used;
  for (const Span& span : timeline.spans) {
    if (span.outcome.gpu > 0) used.insert(span.outcome.gpu - 1);
  }
  return used;
}

}  // namespace

bool uses_wsls_driver(const Process& process) {
  return !process.wsl_driver.empty() ||
         (process.setting != nullptr && driver::is_from_wsl(process.setting->driver));
}

std::string advise_jit_libraries(bool is_wsls_driver) {
  if (is_wsls_driver) {
    return "remove any Linux driver package from WSL, and in a container mount all of the "
           "driver's folder in /usr/lib/wsl/drivers, where its compilers lie";
  }
  return "install the driver's own libnvidia-ptxjitcompiler.so.1 and libnvidia-nvvm libraries "
         "where the loader finds them before any other (in a container, mount them too)";
}

DriverInit driver_init_of(const Timeline& timeline, const Span& span) {
  const Process& process = timeline.processes[span.process];
  DriverInit init{.result = span.outcome.result,
                  .time = span.self,
                  .driver = std::string(unknown_owner),
                  .visible_gpus = process.devices.size(),
                  .used_gpus = find_used_gpus(timeline, process),
                  .is_wsls = uses_wsls_driver(process)};
  if (process.setting != nullptr) {
    if (!process.setting->driver.empty()) init.driver = process.setting->driver;
    init.variables = process.setting->variables;
    init.address_limit = process.setting->address_limit;
  }
  if (timeline.installation != nullptr) init.installation = *timeline.installation;
  return init;
}

}  // namespace jitprobe::analysis
