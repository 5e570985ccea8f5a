#include "cuda/driver/machine.h"
#include "os/files.h"
#include "record/collect/collect.h"
#include "trace/thresholds.h"

namespace jitprobe::collect {

void add_installation(trace::Recording& recording) {
  const auto is_failed_or_slow_init = [](const trace::Span* span) {
    return span->kind == trace::SpanKind::driver_init &&
           (span->outcome.result != 0 ||
            span->outcome.end - span->time >= threshold::slow_driver_init);
  };
  if (std::ranges::none_of(recording.trace().all<trace::Span>(), is_failed_or_slow_init)) return;

  std::vector<std::string> paths = driver::installed_drivers();
  // A process knows its driver by the name of a link.
  for (const auto* setting : recording.trace().all<trace::Setting>()) {
    const std::string loaded(setting->driver);
    std::ranges::replace(paths, os::real_path(loaded), loaded);
  }
  const std::vector<trace::Text> drivers(paths.begin(), paths.end());
  const std::string kernel_module = driver::kernel_module_version();
  const std::vector<driver::Gpu> gpus = driver::query_machine().gpus;
  const driver::ClosedDevice closed = driver::find_closed_device();
  recording.add(trace::Installation{
      drivers, kernel_module, static_cast<int>(gpus.size()),
      static_cast<int>(std::ranges::count_if(gpus, &driver::Gpu::lacks_persistence)), closed.path,
      closed.error});
}

}  // namespace jitprobe::collect
