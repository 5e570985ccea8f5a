#include <map>
#include <set>

#include "cuda/cache/entry.h"
#include "cuda/cache/folder.h"
#include "os/file_system.h"
#include "os/files.h"
#include "record/collect/collect.h"
#include "record/collect/optional_file.h"
#include "trace/clues.h"

namespace jitprobe::collect {
namespace {

using namespace std::chrono_literals;
using trace::SpanKind;

// Calls `visit` for each of the files that is a whole entry.
template <class Visit>
void for_each_entry(const std::vector<std::string>& paths, Visit visit) {
  for (const std::string& path : paths) {
    if_readable(path, [&visit](std::string_view content) {
      if (const auto entry = cache::parse_entry(content)) visit(*entry);
    });
  }
}

// The builds of the old entries that hold the same request as a new one.
std::vector<std::string> find_superseded(const std::vector<std::string>& added,
                                         const std::vector<std::string>& old) {
  if (added.empty() || old.empty()) return {};
  std::map<size_t, std::map<size_t, std::string>> build_by_size_and_hash;
  const std::hash<std::string_view> hash;
  for_each_entry(added, [&](const cache::Entry& entry) {
    if (!entry.ptx.empty())
      build_by_size_and_hash[entry.request.size()][hash(entry.request)] = entry.build;
  });
  std::vector<std::string> builds;
  for_each_entry(old, [&](const cache::Entry& entry) {
    const auto same_size = build_by_size_and_hash.find(entry.request.size());
    if (same_size == build_by_size_and_hash.end()) return;
    const auto same = same_size->second.find(hash(entry.request));
    if (same == same_size->second.end() || same->second == entry.build) return;
    builds.push_back(cache::describe_build(entry.build));
    same_size->second.erase(same);
  });
  return builds;
}

void add_cache_state(trace::Recording& recording, const std::string& folder,
                     const std::set<trace::Text>& stored) {
  // File times come from a coarser clock.
  const Nanos run_start = recording.trace().header.wall_time - 10ms;
  trace::CacheState state{.path = folder,
                          .has_index = os::is_regular_file(cache::index_path(folder)),
                          .disk_full = os::is_disk_full(folder),
                          .network_file_system = os::network_file_system(folder),
                          .ephemeral_storage = os::ephemeral_storage(folder)};
  std::vector<std::string> added;
  std::vector<std::string> old;
  for (const cache::EntryFile& entry : cache::list_entries(folder)) {
    (entry.written < run_start ? old : added).push_back(entry.path);
    ++state.entries;
    state.bytes += entry.size;
    if (entry.written < run_start) continue;
    ++state.new_entries;
    state.new_bytes += entry.size;
  }
  std::vector<trace::Text> missing;
  for (const trace::Text path : stored) {
    if (path.starts_with(folder) && !os::is_regular_file(std::string(path)))
      missing.push_back(path);
  }
  state.missing = missing;
  const std::vector<std::string> superseded = find_superseded(added, old);
  state.superseded = superseded.size();
  if (!superseded.empty()) state.superseded_build = superseded.front();
  recording.add(state);
}

}  // namespace

void add_cache_states(trace::Recording& recording) {
  bool used_cache =
      std::ranges::any_of(trace::gather_clues(recording.trace()), [](const auto& each) {
        return each.second.compiler != nullptr || !each.second.gains.empty();
      });
  std::set<trace::Text> stored;
  std::map<std::pair<int, int>, trace::Text> last_missed;
  for (const auto* span : recording.trace().all<trace::Span>()) {
    used_cache |= trace::is_jit_span(span->kind) || span->kind == SpanKind::compiler_call;
    const std::pair thread(span->pid, span->thread);
    if (span->kind == SpanKind::cache_miss) last_missed[thread] = span->file;
    // With no room for an entry, the driver does not get as far as naming it.
    if (span->kind == SpanKind::cache_store)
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
