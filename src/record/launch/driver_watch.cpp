#include "record/launch/driver_watch.h"

#include "os/files.h"
#include "os/process/process_tree.h"
#include "support/text.h"
#include "support/views.h"

namespace jitprobe::launch {

using namespace std::chrono_literals;

void DriverWatch::look_if_due(int root, const std::set<int>& recorded) {
  const Nanos start = now();
  if (start < next_look_) return;
  for (std::vector<int> to_visit{root}; !to_visit.empty();) {
    const int pid = to_visit.back();
    to_visit.pop_back();
    for (const std::string& list : expand_pattern(format("/proc/{}/task/*/children", pid))) {
      for (const std::string& word : split(read_small_file(list), ' ')) {
        if (const auto child = parse_number<int>(word)) to_visit.push_back(*child);
      }
    }
    if (recorded.contains(pid) || found_.contains(pid) || is_fork_without_exec(pid) ||
        !has_driver_loaded(pid))
      continue;
    // A second jitprobe tries the driver in a helper of its own.
    if (std::string executable = executable_of(pid); base_name(executable) != "jitprobe")
      found_.emplace(pid, std::move(executable));
  }
  next_look_ = start + pause_between_looks(now() - start);
}

Nanos pause_between_looks(Nanos last_look) { return std::max<Nanos>(100ms, last_look * 50); }

bool has_driver_loaded(int pid) {
  return contains(read_small_file(format("/proc/{}/maps", pid)), "/libcuda.so");
}

std::string executable_of(int pid) { return real_path(format("/proc/{}/exe", pid)); }

}  // namespace jitprobe::launch
