#include "commands/run/progress.h"

#include <algorithm>

#include "commands/common/outputs.h"
#include "os/clock.h"
#include "os/descriptor.h"
#include "os/terminal/terminal.h"
#include "support/text.h"
#include "timeline/span_summary.h"
#include "timeline/startup.h"
#include "timeline/timeline.h"

namespace jitprobe::commands::run {
namespace {

using namespace std::chrono_literals;

// Many short compiles of one library are one long wait.
Nanos time_spent_like(const analysis::Timeline& timeline, const analysis::Span& span) {
  Nanos total{};
  for (const analysis::Span& other : timeline.spans) {
    if (other.process == span.process && other.activity == span.activity &&
        other.owner == span.owner)
      total += other.self;
  }
  return total;
}

}  // namespace

void Progress::tick(const trace::Trace& trace) {
  const Nanos present = os::now();
  if (present < std::max(next_look_, trace.header.time + 1s) ||
      !os::is_in_foreground(os::standard_error))
    return;
  const analysis::Timeline timeline = analysis::build_timeline(trace, present);
  for (const size_t index : analysis::spans_running_at(timeline, present)) {
    const analysis::Span& span = timeline.spans[index];
    const std::string what = analysis::summarise_span(timeline, span).description;
    const auto spent = std::chrono::floor<std::chrono::seconds>(time_spent_like(timeline, span));
    Nanos& due = next_line_at_.try_emplace(what, 1s).first->second;
    if (spent < due || timeline.processes[span.process].end) continue;
    tell(format("{}, {} s", what, spent.count()));
    due = spent + std::clamp<Nanos>(spent / 2, 2s, 60s);
  }
  // A large trace is looked at less often, to leave the processor to the target.
  next_look_ = os::now() + std::max<Nanos>(250ms, (os::now() - present) * 50);
}

}  // namespace jitprobe::commands::run
