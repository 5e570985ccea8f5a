#include <map>
#include <set>

#include "cache/folder.h"
#include "collect/collect.h"
#include "support/files.h"

namespace jitprobe::collect {
namespace {

using namespace std::chrono_literals;
using trace::Activity;

void add_cache_state(trace::Recording& recording, const std::string& folder,
                     const std::set<trace::Text>& stored) {
  // File times come from a coarser clock.
  const Nanos run_start = recording.trace().header.wall_time - 10ms;
  trace::CacheState state{.path = folder,
                          .has_index = is_regular_file(cache::index_path(folder)),
                          .disk_full = cache::is_disk_full(folder),
                          .network_file_system = cache::network_file_system(folder),
                          .ephemeral_storage = cache::ephemeral_storage(folder)};
  for (const cache::EntryFile& entry : cache::list_entries(folder)) {
    ++state.entries;
    state.bytes += entry.size;
    if (entry.written < run_start) continue;
    ++state.new_entries;
    state.new_bytes += entry.size;
  }
  std::vector<trace::Text> missing;
  for (const trace::Text path : stored) {
    if (path.starts_with(folder) && !is_regular_file(std::string(path))) missing.push_back(path);
  }
  state.missing = missing;
  recording.add(state);
}

}  // namespace

void add_cache_states(trace::Recording& recording) {
  bool used_cache = false;
  std::set<trace::Text> stored;
  std::map<std::pair<int, int>, trace::Text> last_missed;
  for (const auto* span : recording.trace().all<trace::Span>()) {
    used_cache |= trace::is_jit_work(span->activity) || span->activity == Activity::compiler_call;
    const std::pair thread(span->pid, span->thread);
    if (span->activity == Activity::cache_miss) last_missed[thread] = span->file;
    // With no room for an entry, the driver does not get as far as naming it.
    if (span->activity == Activity::cache_store)
      stored.insert(span->file.empty() ? last_missed[thread] : span->file);
  }
  if (!used_cache) return;
  std::set<std::string> folders;
  for (const auto* setting : recording.trace().all<trace::Setting>()) {
    if (!setting->cache.empty()) folders.emplace(setting->cache);
  }
  for (const std::string& folder : folders) add_cache_state(recording, folder, stored);
}

}  // namespace jitprobe::collect
