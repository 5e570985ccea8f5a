#include <map>
#include <tuple>

#include "cuda/driver/machine.h"
#include "os/files.h"
#include "record/collect/collect.h"
#include "trace/thresholds.h"

namespace jitprobe::collect {

void add_installation(trace::Recording& recording) {
  bool failed = false;
  bool slow = false;
  const auto judge = [&](Nanos start, const trace::Outcome& outcome) {
    failed |= outcome.result != 0;
    slow |= outcome.end - start >= threshold::slow_driver_init;
  };
  std::map<std::tuple<int, trace::Source, uint64_t>, Nanos> starts;
  for (const trace::Record& record : recording.trace().records) {
    if (const auto* span = std::get_if<trace::Span>(&record);
        span != nullptr && span->activity == trace::Activity::driver_init) {
      starts[{span->pid, span->source, span->id}] = span->time;
      judge(span->time, span->outcome);
    } else if (const auto* end = std::get_if<trace::SpanEnd>(&record)) {
      if (const auto start = starts.extract({end->pid, end->source, end->id}))
        judge(start.mapped(), end->outcome);
    }
  }
  if (!failed && !slow) return;

  std::vector<std::string> paths = driver::installed_drivers();
  // A process knows its driver by the name of a link.
  for (const auto* setting : recording.trace().all<trace::Setting>()) {
    const std::string loaded(setting->driver);
    std::ranges::replace(paths, os::real_path(loaded), loaded);
  }
  const std::vector<trace::Text> drivers(paths.begin(), paths.end());
  const std::string kernel_module = driver::kernel_module_version();
  const std::vector<driver::Gpu> gpus = driver::query_machine().gpus;
  recording.add(trace::Installation{
      drivers, kernel_module, static_cast<int>(gpus.size()),
      static_cast<int>(std::ranges::count_if(gpus, &driver::Gpu::lacks_persistence))});
}

}  // namespace jitprobe::collect
