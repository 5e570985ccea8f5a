#include "findings/driver_init.h"

namespace jitprobe::analysis {

DriverInit driver_init_of(const Timeline& timeline, const Span& span) {
  const Process& process = timeline.processes[span.process];
  DriverInit init{.result = span.outcome.result,
                  .time = span.self,
                  .driver = std::string(unknown_owner),
                  .visible_gpus = process.devices.size()};
  if (process.setting != nullptr) {
    if (!process.setting->driver.empty()) init.driver = process.setting->driver;
    init.variables = process.setting->variables;
  }
  if (timeline.installation != nullptr) init.installation = *timeline.installation;
  return init;
}

}  // namespace jitprobe::analysis
