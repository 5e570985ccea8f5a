#include "timeline/runtime_compiles.h"

#include <algorithm>
#include <map>

#include "support/views.h"

namespace jitprobe::analysis {
namespace {

using Cache = RuntimeCompile::Cache;

Text compiler_of(const Work& work) {
  if (work.activity == Activity::compiler_process) return base_name(work.span->file);
  if (work.span->call.starts_with("nvrtc")) return "NVRTC";
  return work.span->call.starts_with("nvvm") ? "NVVM" : "nvJitLink";
}

bool compiles(const Work& work) {
  if (work.activity == Activity::compiler_process) return !work.span->name.empty();
  return !contains(work.span->call, "Create");
}

void note_cache_use(const Work& work, RuntimeCompile& compile) {
  if (work.activity == Activity::cache_miss && compile.missed_entry.empty())
    compile.missed_entry = base_name(work.span->file);
  // NVRTC looks twice, and a store after a load shows that the load was no hit.
  if (work.activity == Activity::cache_miss || work.activity == Activity::cache_store)
    compile.cache = Cache::miss;
  if (work.activity == Activity::cache_load && compile.cache == Cache::unused)
    compile.cache = Cache::hit;
}

}  // namespace

std::vector<RuntimeCompile> find_runtime_compiles(const Timeline& timeline) {
  std::vector<size_t> order;
  for (size_t index = 0; index < timeline.works.size(); ++index) {
    if (is_runtime_compile(timeline.works[index].activity)) order.push_back(index);
  }
  // Handles are used again, so calls are tied to programs in order of time.
  std::ranges::stable_sort(order, {}, [&](size_t index) { return timeline.works[index].start; });
  std::vector<RuntimeCompile> found;
  std::map<std::pair<size_t, uint64_t>, size_t> compile_of_handle;
  std::map<size_t, size_t> compile_of_work;
  for (const size_t index : order) {
    const Work& work = timeline.works[index];
    const std::pair handle(work.process, work.outcome.module);
    if (handle.second == 0 || !compiles(work) || !compile_of_handle.contains(handle)) {
      compile_of_handle[handle] = found.size();
      found.push_back({.compiler = std::string(compiler_of(work)),
                       .owner = std::string(work.owner),
                       .is_process = work.activity == Activity::compiler_process,
                       .is_query = true,
                       .at = work.start - timeline.start,
                       .process = work.process});
    }
    RuntimeCompile& compile = found[compile_of_work[index] = compile_of_handle[handle]];
    if (compile.name.empty()) compile.name = work.span->name;
    compile.is_query &= !compiles(work);
    compile.time += work.self;
    compile.works.push_back(index);
  }
  for (const Work& work : timeline.works) {
    const auto call = is_cache_work(work.activity) && work.parent
                          ? compile_of_work.find(*work.parent)
                          : compile_of_work.end();
    if (call != compile_of_work.end()) note_cache_use(work, found[call->second]);
  }
  return found;
}

}  // namespace jitprobe::analysis
