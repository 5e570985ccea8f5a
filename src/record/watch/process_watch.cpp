#include "record/watch/process_watch.h"

#include <functional>

#include "os/clock.h"
#include "os/process/blocking_call.h"
#include "os/process/proc.h"
#include "support/views.h"

namespace jitprobe::watch {
namespace {

using namespace std::chrono_literals;

void add_unrecorded_drivers(int root, const std::set<int>& recorded,
                            std::map<int, std::string>& found) {
  for (std::vector<int> to_visit{root}; !to_visit.empty();) {
    const int pid = to_visit.back();
    to_visit.pop_back();
    std::ranges::copy(os::children_of(pid), std::back_inserter(to_visit));
    if (recorded.contains(pid) || found.contains(pid) || os::is_fork_without_exec(pid) ||
        !has_driver_loaded(pid))
      continue;
    // A second jitprobe tries the driver in a helper of its own.
    if (std::string executable = os::executable_of(pid); base_name(executable) != "jitprobe")
      found.emplace(pid, std::move(executable));
  }
}

}  // namespace

void ProcessWatch::look(const std::set<int>& recorded) {
  const Nanos start = os::now();
  const auto work = [recorded, target = target_, looks = looks_for_driver_,
                     seen = seen_]() mutable {
    if (looks) add_unrecorded_drivers(target, recorded, seen.unrecorded_drivers);
    // Any other process may be a helper that listens from the start, such as a launcher's store.
    seen.servers = recorded;
    seen.servers.insert(target);
    std::erase_if(seen.servers, std::not_fn(os::is_waiting_for_clients));
    return seen;
  };
  if (auto seen = look_.run(500ms, work)) seen_ = std::move(*seen);
  // However many processes there are, looking takes about a fiftieth of a core at most.
  next_look_ = start + std::clamp<Nanos>((os::now() - start) * 50, 100ms, 1s);
}

void ProcessWatch::look_if_due(const std::set<int>& recorded) {
  if (os::now() >= next_look_) look(recorded);
}

bool has_driver_loaded(int pid) { return os::has_mapped(pid, "/libcuda.so"); }

}  // namespace jitprobe::watch
