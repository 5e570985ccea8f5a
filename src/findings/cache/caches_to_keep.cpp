#include "findings/cache/caches_to_keep.h"

#include "cuda/frameworks/lookup.h"
#include "cuda/variables/names.h"

namespace jitprobe::analysis {
namespace {

// A library's own cache is found only by the files that the run wrote to it.
void add_variable(const Timeline& timeline, CacheToKeep& cache) {
  for (const auto* setting : timeline.trace->all<trace::Setting>()) {
    const Framework* owner = first_framework([&](const Framework& each) {
      return cache_folder_of(each.cache, setting->variables) == cache.path;
    });
    if (owner == nullptr) continue;
    cache.variable = owner->cache.variable;
    cache.short_name = owner->cache.short_name;
  }
}

}  // namespace

std::vector<CacheToKeep> find_caches_to_keep(const Timeline& timeline) {
  std::map<Text, CacheToKeep> by_path;
  for (const auto* cache : timeline.trace->all<trace::FilledCache>()) {
    by_path[cache->path] = {std::string(cache->path), "", cache->bytes, cache->new_files,
                            !cache->ephemeral_storage.empty()};
    add_variable(timeline, by_path[cache->path]);
  }
  for (const trace::FrameworkCache* cache : timeline.sampling.caches) {
    const auto framework = std::ranges::find(frameworks(), cache->framework, &Framework::name);
    if (cache->new_files + cache->old_files == 0 || framework == frameworks().end()) continue;
    by_path[cache->path] = {std::string(cache->path),
                            std::string(cache->framework),
                            cache->bytes,
                            cache->new_files,
                            !cache->ephemeral_storage.empty() && cache->new_files != 0,
                            std::string(framework->cache.variable),
                            std::string(framework->cache.short_name)};
  }
  for (const auto& [path, state] : timeline.cache_states) {
    if (state->entries != 0)
      by_path[path] = {std::string(path),
                       std::string(driver_as_keeper),
                       state->bytes,
                       state->new_entries,
                       !state->ephemeral_storage.empty() && state->new_entries != 0,
                       std::string(variable::cache_path),
                       "cuda"};
  }
  std::vector<CacheToKeep> caches;
  for (const auto& [path, cache] : by_path) {
    const auto holds_it = [&cache = cache](const CacheToKeep& outer) {
      return lies_in(cache.path, outer.path);
    };
    if (std::ranges::none_of(caches, holds_it)) caches.push_back(cache);
  }
  return caches;
}

}  // namespace jitprobe::analysis
