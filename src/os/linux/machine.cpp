#include "os/machine.h"

#include <sched.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <climits>

#include "os/files.h"
#include "support/text.h"
#include "support/views.h"

namespace jitprobe::os {

uint64_t limit_in_millicores() {
  const std::string limit = read_small_file("/sys/fs/cgroup/cpu.max");
  std::string_view rest = trimmed(limit);
  uint64_t quota = parse_number<uint64_t>(next_field(rest, ' ')).value_or(0);
  uint64_t period = parse_number<uint64_t>(rest).value_or(0);
  // The first version of cgroups has a file for each.
  if (limit.empty()) {
    quota = read_counter("/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "");
    period = read_counter("/sys/fs/cgroup/cpu/cpu.cfs_period_us", "");
  }
  return period == 0 ? 0 : quota * 1000 / period;
}

size_t usable_cores() {
  cpu_set_t allowed;
  size_t cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                     ? static_cast<size_t>(CPU_COUNT(&allowed))
                     : 1;
  if (const uint64_t limit = limit_in_millicores()) cores = std::min(cores, (limit + 999) / 1000);
  return std::max<size_t>(cores, 1);
}

uint64_t usable_memory() {
  const uint64_t available = read_counter("/proc/meminfo", "MemAvailable:") * 1024;
  const uint64_t limit = read_counter("/sys/fs/cgroup/memory.max", "");
  const uint64_t used = read_counter("/sys/fs/cgroup/memory.stat", "anon ");
  return limit == 0 ? available : std::min(available, limit - std::min(limit, used));
}

uint64_t read_counter(const std::string& path, std::string_view label) {
  const std::string content = read_small_file(path);
  for (std::string_view rest = content; !rest.empty();) {
    std::string_view line = next_field(rest, '\n');
    if (!consume(line, label)) continue;
    line = trimmed(line);
    return consume_number<uint64_t>(line).value_or(0);
  }
  return 0;
}

std::string host_name() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

std::string describe_system() {
  utsname system{};
  uname(&system);
  return format("{} {} on {}", system.sysname, system.release, system.machine);
}

}  // namespace jitprobe::os
