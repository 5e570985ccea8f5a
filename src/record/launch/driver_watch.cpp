#include "record/launch/driver_watch.h"

#include "os/clock.h"
#include "os/process/proc.h"
#include "support/views.h"

namespace jitprobe::launch {

using namespace std::chrono_literals;

void DriverWatch::look_if_due(int root, const std::set<int>& recorded) {
  const Nanos start = os::now();
  if (start < next_look_) return;
  for (std::vector<int> to_visit{root}; !to_visit.empty();) {
    const int pid = to_visit.back();
    to_visit.pop_back();
    std::ranges::copy(os::children_of(pid), std::back_inserter(to_visit));
    if (recorded.contains(pid) || found_.contains(pid) || os::is_fork_without_exec(pid) ||
        !has_driver_loaded(pid))
      continue;
    // A second jitprobe tries the driver in a helper of its own.
    if (std::string executable = os::executable_of(pid); base_name(executable) != "jitprobe")
      found_.emplace(pid, std::move(executable));
  }
  next_look_ = start + pause_between_looks(os::now() - start);
}

Nanos pause_between_looks(Nanos last_look) { return std::max<Nanos>(100ms, last_look * 50); }

bool has_driver_loaded(int pid) { return os::has_mapped(pid, "/libcuda.so"); }

}  // namespace jitprobe::launch
