#include "record/launch/usage_meter.h"

#include <algorithm>
#include <ctime>

#include "os/clock.h"

namespace jitprobe::launch {

void UsageMeter::add_processes(const std::set<int>& pids) {
  for (const int pid : pids) totals_.try_emplace(pid);
}

std::optional<trace::Usage> UsageMeter::sample_if_due(Nanos run_start) {
  const Nanos present = os::now();
  const Nanos interval =
      std::max<Nanos>(std::chrono::milliseconds(15), (present - run_start) / 200);
  return present - last_sample_ < interval ? std::nullopt : std::optional(sample());
}

trace::Usage UsageMeter::sample() {
  trace::Usage usage{last_sample_ = os::now()};
  for (auto entry = totals_.begin(); entry != totals_.end();) {
    auto& [pid, before] = *entry;
    const auto use = os::resource_use_of(pid);
    if (!use) {
      entry = totals_.erase(entry);
      continue;
    }
    const os::ResourceUse totals{std::max(before.cpu, use->cpu),
                                 std::max(before.bytes_read, use->bytes_read)};
    usage.cpu += totals.cpu - before.cpu;
    usage.bytes_read += totals.bytes_read - before.bytes_read;
    before = totals;
    ++entry;
  }
  return usage;
}

}  // namespace jitprobe::launch
