#include "record/launch/usage_meter.h"

#include <ctime>

#include "os/resources.h"
#include "support/text.h"

namespace jitprobe::launch {

void UsageMeter::add_processes(const std::set<int>& pids) {
  for (const int pid : pids) totals_.try_emplace(pid);
}

std::optional<trace::Usage> UsageMeter::sample_if_due(Nanos run_start) {
  const Nanos present = now();
  const Nanos interval =
      std::max<Nanos>(std::chrono::milliseconds(15), (present - run_start) / 200);
  return present - last_sample_ < interval ? std::nullopt : std::optional(sample());
}

trace::Usage UsageMeter::sample() {
  trace::Usage usage{last_sample_ = now()};
  for (auto entry = totals_.begin(); entry != totals_.end();) {
    auto& [pid, before] = *entry;
    clockid_t clock{};
    if (clock_getcpuclockid(pid, &clock) != 0) {
      entry = totals_.erase(entry);
      continue;
    }
    const Totals totals{
        std::max(before.cpu, read_clock(clock)),
        std::max(before.bytes_read, read_counter(format("/proc/{}/io", pid), "read_bytes:"))};
    usage.cpu += totals.cpu - before.cpu;
    usage.bytes_read += totals.bytes_read - before.bytes_read;
    before = totals;
    ++entry;
  }
  return usage;
}

}  // namespace jitprobe::launch
