#include "record/watch/usage_meter.h"

#include <algorithm>

#include "os/clock.h"

namespace jitprobe::watch {

void UsageMeter::add_processes(const std::set<int>& pids) {
  for (const int pid : pids) totals_.try_emplace(pid);
}

std::optional<trace::Usage> UsageMeter::sample_if_due(Nanos run_start) {
  const Nanos present = os::now();
  const Nanos interval =
      std::max<Nanos>(std::chrono::milliseconds(15), (present - run_start) / 200);
  return present - last_sample_ < interval ? std::nullopt : sample();
}

std::optional<trace::Usage> UsageMeter::sample() {
  const auto counters = reading_.run(std::chrono::milliseconds(500), [totals = totals_] {
    Counters read;
    for (const auto& [pid, before] : totals) read[pid] = os::resource_use_of(pid);
    return read;
  });
  if (!counters) return std::nullopt;
  trace::Usage usage{last_sample_ = os::now()};
  for (const auto& [pid, use] : *counters) {
    if (!use) {
      totals_.erase(pid);
      continue;
    }
    os::ResourceUse& before = totals_[pid];
    const os::ResourceUse totals{std::max(before.cpu, use->cpu),
                                 std::max(before.bytes_read, use->bytes_read)};
    usage.cpu += totals.cpu - before.cpu;
    usage.bytes_read += totals.bytes_read - before.bytes_read;
    before = totals;
  }
  return usage;
}

}  // namespace jitprobe::watch
