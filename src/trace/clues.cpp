#include "trace/clues.h"

#include <algorithm>

#include "cuda/image/vendor.h"

namespace jitprobe::trace {
namespace {

// The probe judges a tenth of a second at a time, and the last may be cut off.
constexpr Nanos longest_pause = std::chrono::milliseconds(350);

// CUPTI reports the first cuInit even where a debugger has silenced it.
bool shows_calls(const Span& span) {
  return span.source == Source::loader ||
         (span.kind != SpanKind::driver_init && span.kind != SpanKind::probe);
}

}  // namespace

std::optional<Interval> Clues::busy_until(Nanos time) const {
  for (const Interval stretch : busy) {
    if (stretch.start <= time && time <= stretch.end + longest_pause) return stretch;
  }
  return std::nullopt;
}

std::map<int, Clues> gather_clues(const Trace& trace) {
  std::map<int, Clues> all;
  for (const auto* file : trace.all<LoadedFile>()) {
    if (file->time == Nanos{}) continue;
    Clues& own = all[file->pid];
    own.last_seen = std::max(own.last_seen, file->time);
    if (own.compiler == nullptr && image::is_ptx_compiler(file->file)) own.compiler = file;
  }
  if (all.empty()) return all;
  for (const Record& record : trace.records) {
    if (const auto* setting = std::get_if<Setting>(&record)) {
      if (all.contains(setting->pid)) all[setting->pid].setting = setting;
    } else if (const auto* span = std::get_if<Span>(&record)) {
      if (shows_calls(*span)) all.erase(span->pid);
    } else if (const auto* gain = std::get_if<CacheGain>(&record)) {
      if (all.contains(gain->pid)) all[gain->pid].gains.push_back(gain);
    } else if (const auto* busy = std::get_if<Busy>(&record);
               busy != nullptr && all.contains(busy->pid)) {
      Clues& own = all[busy->pid];
      if (own.busy.empty() || busy->time - own.busy.back().end > longest_pause)
        own.busy.push_back({busy->time, busy->time});
      own.busy.back().end = std::max(own.busy.back().end, busy->end);
      own.last_seen = std::max(own.last_seen, busy->end);
    }
  }
  std::erase_if(all, [](const auto& each) { return each.second.setting == nullptr; });
  for (auto& [pid, own] : all) std::ranges::stable_sort(own.gains, {}, &CacheGain::time);
  return all;
}

}  // namespace jitprobe::trace
