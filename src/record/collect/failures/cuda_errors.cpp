#include <map>
#include <set>

#include "cuda/driver/errors.h"
#include "cuda/driver/machine.h"
#include "cuda/image/bytes.h"
#include "cuda/image/content.h"
#include "cuda/image/device_code.h"
#include "record/collect/collect.h"
#include "record/collect/optional_file.h"

namespace jitprobe::collect {

void add_runtime_toolkits(trace::Recording& recording) {
  std::set<int> initialised;
  for (const auto* setting : recording.trace().all<trace::Setting>())
    initialised.insert(setting->pid);
  std::set<trace::Text> runtimes;
  for (const auto* check : recording.trace().all<trace::VersionCheck>()) {
    if (!initialised.contains(check->pid)) runtimes.insert(check->runtime);
  }
  for (const trace::Text runtime : runtimes) {
    if_readable(runtime, [&](std::string_view content) {
      const auto toolkit = image::newest_toolkit_of(image::find_modules(image::Bytes(content)));
      if (toolkit) recording.add(trace::BuiltWith{runtime, *toolkit});
    });
  }
}

void add_memory_holders(trace::Recording& recording) {
  // Only the last record of each process counts: an allocator may have made up for a failure.
  std::map<int, const trace::FailedCall*> last;
  for (const auto* failure : recording.trace().all<trace::FailedCall>())
    last[failure->pid] = failure;
  std::set<trace::Text> buses;
  for (const auto& [pid, failure] : last) {
    if (failure->result == driver_error::out_of_memory && !failure->bus.empty())
      buses.insert(failure->bus);
  }
  for (const trace::Text bus : buses) {
    for (const driver::MemoryUse& use : driver::query_memory_use(std::string(bus)))
      recording.add(trace::MemoryHolder{bus, use.pid, use.name, use.bytes});
  }
}

}  // namespace jitprobe::collect
