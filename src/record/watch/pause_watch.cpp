#include "record/watch/pause_watch.h"

#include "os/clock.h"
#include "os/process/proc.h"

namespace jitprobe::watch {

std::vector<trace::Pause> PauseWatch::look(const std::map<int, int>& pids) {
  // A debugger also stops a process for a moment at each library and thread.
  constexpr Nanos shortest = std::chrono::milliseconds(200);
  std::map<int, trace::Pause> going_on;
  for (const auto& [key, pid] : pids) {
    if (!os::is_stopped_by_tracer(pid)) continue;
    auto known = open_.extract(key);
    going_on[key] = {known ? known.mapped().time : os::now(), key, os::now()};
  }
  std::vector<trace::Pause> ended;
  for (const auto& [key, pause] : open_) {
    if (pause.end - pause.time >= shortest) ended.push_back(pause);
  }
  open_ = std::move(going_on);
  return ended;
}

}  // namespace jitprobe::watch
