// Finds an autotuner that the table of frameworks does not have, such as cuDNN's benchmark mode, by
// what it does: it loads new code, times it on the GPU, and does so again and again. A training
// loop that times its steps loads new code only in the first.
#include <set>

#include "timeline/build/steps.h"
#include "trace/thresholds.h"

namespace jitprobe::analysis {
namespace {

struct TuningSession {
  Nanos start{};
  Nanos end{};
  size_t trials = 0;
  std::set<FrameIndex> places;  // Where it read the timer.
};

bool brings_new_code(const Span& span) {
  return span.kind == SpanKind::module_load || span.kind == SpanKind::runtime_compile ||
         span.kind == SpanKind::launch || span.kind == SpanKind::compiler_process;
}

std::vector<TuningSession> find_sessions(const Timeline& timeline) {
  std::vector<Nanos> new_code;
  for (const Span& span : timeline.spans) {
    if (brings_new_code(span)) new_code.push_back(span.start);
  }
  std::ranges::sort(new_code);
  std::vector<TuningSession> sessions;
  Nanos last_timing = timeline.start;
  Nanos line_start = timeline.start;
  std::string line;
  for (const Segment& segment : timeline.path) {
    if (std::string place = timeline.sampling.stacks.place_of(segment.where); place != line) {
      line = std::move(place);
      line_start = segment.start;
    }
    if (segment.calls == nullptr || segment.calls->kind != trace::CallKind::timing ||
        segment.framework != nullptr)
      continue;
    const auto loaded = std::ranges::lower_bound(new_code, std::exchange(last_timing, segment.end));
    if (loaded == new_code.end() || *loaded >= segment.end) continue;
    if (sessions.empty() || segment.start - sessions.back().end > threshold::longest_tuning_pause)
      sessions.push_back({line_start});
    sessions.back().end = segment.end;
    ++sessions.back().trials;
    sessions.back().places.insert(segment.where);
  }
  std::erase_if(sessions, [](const TuningSession& each) {
    return each.trials < threshold::fewest_tuning_trials;
  });
  return sessions;
}

}  // namespace

void mark_unlisted_tuning(Timeline& timeline) {
  using enum ActivityKind;
  const auto is_timing = [](const trace::DriverCalls* calls) {
    return calls->kind == trace::CallKind::timing;
  };
  if (std::ranges::none_of(timeline.sampling.calls, is_timing)) return;
  for (const TuningSession& session : find_sessions(timeline)) {
    for (auto segment = std::ranges::upper_bound(timeline.path, session.start, {}, &Segment::end);
         segment != timeline.path.end() && segment->start < session.end; ++segment) {
      const ActivityKind kind = segment->kind;
      const bool is_at_timer = session.places.contains(segment->where);
      if (kind == runtime_compile || kind == module_load || kind == gpu_wait ||
          kind == cache_read || kind == cache_write ||
          (is_at_timer && (kind == compute || kind == gpu_alloc)))
        segment->kind = autotune;
    }
  }
}

}  // namespace jitprobe::analysis
