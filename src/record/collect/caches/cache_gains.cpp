#include <set>

#include "cuda/cache/folder.h"
#include "record/collect/collect.h"
#include "trace/clues.h"

namespace jitprobe::collect {
namespace {

using namespace std::chrono_literals;

// How well a process fits an entry that was written at `time`. Zero if it cannot have written it.
int fit_of_writer(const trace::Clues& clues, Nanos time, bool has_just_run) {
  // File times come from a coarser clock.
  constexpr Nanos lag = 20ms;
  // A launch from an IDE is looked at later, when other runs may have added to the cache.
  if (time + lag < clues.setting->time || (!has_just_run && time > clues.last_seen + 2s)) return 0;
  return clues.busy_until(time) ? 3 : clues.compiler != nullptr ? 2 : 1;
}

}  // namespace

void add_cache_gains(trace::Recording& recording) {
  const trace::Trace& trace = recording.trace();
  const std::map<int, trace::Clues> processes = trace::gather_clues(trace);
  const bool has_just_run = !trace.all<trace::Exit>().empty() || !trace.all<trace::Mark>().empty();
  std::set<std::string> folders;
  for (const auto& [pid, clues] : processes) folders.emplace(clues.setting->cache);
  folders.erase("");
  for (const std::string& folder : folders) {
    for (const cache::EntryFile& entry : cache::list_entries(folder)) {
      trace::CacheGain gain{trace.header.time + (entry.written - trace.header.wall_time), 0,
                            entry.path};
      int best_fit = 0;
      for (const auto& [pid, clues] : processes) {
        const int fit =
            clues.setting->cache == folder ? fit_of_writer(clues, gain.time, has_just_run) : 0;
        if (fit > best_fit) gain.pid = pid;
        best_fit = std::max(best_fit, fit);
      }
      if (best_fit != 0) recording.add(gain);
    }
  }
}

}  // namespace jitprobe::collect
