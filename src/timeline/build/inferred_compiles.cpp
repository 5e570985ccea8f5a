// Under a CUDA debugger no driver call is seen. But the driver loads its compiler only to compile,
// and a compile keeps the process busy and ends with a new entry in the cache. The spans that are
// made from these clues are then traced to their files like an old runtime's.
#include <algorithm>
#include <map>

#include "timeline/build/steps.h"

namespace jitprobe::analysis {
namespace {

void add_inferred(Timeline& timeline, size_t process, SpanKind kind, Interval time,
                  Text entry = {}) {
  time.start = std::max(time.start, timeline.start);
  time.end = std::max(time.start, time.end);
  const trace::Span& record = timeline.made_up_records.emplace_back(
      trace::Span{.source = trace::Source::cupti, .kind = kind, .file = entry});
  timeline.spans.push_back({.start = time.start,
                            .end = time.end,
                            .process = process,
                            .thread = inferred_thread,
                            .kind = kind,
                            .record = &record});
  timeline.end = std::max(timeline.end, time.end);
}

// Returns whether it added any.
bool add_stored_compiles(Timeline& timeline, size_t process, const trace::Clues& clues) {
  std::map<Text, const trace::FoundImage*> found;
  for (const auto* image : timeline.trace->all<trace::FoundImage>())
    found[image->cache_entry] = image;
  const Nanos last = timeline.processes[process].end.value_or(Nanos::max());
  std::optional<Nanos> previous;
  for (const trace::CacheGain* gain : clues.gains) {
    const trace::FoundImage* image = found[gain->cache_entry];
    const bool has_owner = image != nullptr && !image->file.empty();
    // It may be NVRTC's, or that of another program which shares the cache.
    if ((image != nullptr && image->is_other_input) || (clues.compiler == nullptr && !has_owner))
      continue;
    Nanos start = previous.value_or(clues.compiler != nullptr ? clues.compiler->time : gain->time);
    if (const auto stretch = clues.busy_until(gain->time)) start = std::max(start, stretch->start);
    const Nanos stored = std::max(start, std::min(gain->time, last));
    previous = stored + std::chrono::microseconds(1);
    if (start < stored) add_inferred(timeline, process, SpanKind::jit_compile, {start, stored});
    add_inferred(timeline, process, SpanKind::cache_store, {stored, *previous}, gain->cache_entry);
  }
  return previous.has_value();
}

// A debugger may load the compiler for its own needs, so there must be a reason why nothing was
// stored, and a file that needs JIT.
bool has_unstored_compile(const Timeline& timeline, const Process& process,
                          const trace::Clues& clues) {
  const DriverSettings& settings = process.settings;
  const bool stores_nothing = !settings.disable_cache.empty() || clues.setting->cache.empty() ||
                              clues.setting->cache_errno != 0 || settings.is_cache_limit_lowered();
  const bool has_candidate = std::ranges::any_of(
      timeline.trace->all<trace::FoundImage>(),
      [&](const auto* found) { return found->pid == process.pid && !found->file.empty(); });
  return clues.compiler != nullptr && stores_nothing && (has_candidate || process.debugger.empty());
}

}  // namespace

void add_inferred_compiles(Timeline& timeline) {
  for (const auto& [pid, clues] : trace::gather_clues(*timeline.trace)) {
    const auto process = std::ranges::find(timeline.processes, clues.setting, &Process::setting);
    if (process == timeline.processes.end() || !process->uses_cuda()) continue;
    process->clues = clues;
    const auto index = static_cast<size_t>(process - timeline.processes.begin());
    if (add_stored_compiles(timeline, index, clues) ||
        !has_unstored_compile(timeline, *process, clues))
      continue;
    const Nanos start = clues.compiler->time;
    // From outside, not even the busy time is seen.
    const Nanos end = clues.setting->is_assumed
                          ? timeline.target_end()
                          : clues.busy_until(start).value_or(Interval{start, start}).end;
    add_inferred(timeline, index, SpanKind::jit_compile, {start, end});
  }
}

}  // namespace jitprobe::analysis
