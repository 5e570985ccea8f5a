#include "findings/catalogue.h"
#include "findings/finding.h"
#include "support/text.h"
#include "timeline/ledger.h"

namespace jitprobe::analysis {
namespace {

Findings find_debugger(const Timeline& timeline) {
  const std::string name(debugger_of(timeline));
  if (name.empty()) return {};
  Finding finding{.id = FindingId::debugger,
                  .kind = Finding::Kind::cost,
                  .owner = name,
                  .title = format("{} was attached", name)};
  if (std::ranges::none_of(timeline.processes,
                           [](const Process& each) { return each.loader.present; })) {
    finding.evidence =
        "What it cost, and what its launch changes, shows only beside a run without it.";
    finding.fix = {"record a start without it too, and give both traces to jitprobe diff."};
    return {finding};
  }
  Nanos start{};
  Nanos stops{};
  Nanos pauses{};
  for (size_t index = 0; index < timeline.spans.size(); ++index) {
    const Span& span = timeline.spans[index];
    if (category_of(timeline, span) != Category::debugger) continue;
    if (span.kind == SpanKind::debugger_start) start += span.self;
    if (span.kind == SpanKind::debugger_stop) stops += span.self;
    if (span.kind == SpanKind::debugger_pause) pauses += span.self;
    finding.spans.push_back(index);
  }
  finding.evidence = format(
      "{} {}, and its stops at library loads {}. How much it slowed the driver's calls shows only "
      "beside a run without it.",
      timeline.trace->header.debugger.empty()
          ? "Its own start was before the trace; its libraries and helpers took"
          : "Its own start took",
      human_time(start), human_time(stops));
  if (pauses > Nanos{}) {
    finding.evidence +=
        format(" It kept the program paused for {}, as at a breakpoint.", human_time(pauses));
  } else if (timeline.target_exit == nullptr) {
    finding.evidence +=
        " A pause at a breakpoint cannot be seen in such a launch, and counts as the program's own "
        "time.";
  }
  finding.fix = name.ends_with("gdb") && stops >= start
                    ? Fix{"have it read the symbols of a library only when you ask (breakpoints in "
                          "the others then do not bind):",
                          {"set auto-solib-add off"}}
                    : Fix{"use it only for the runs that need it; jitprobe compare --debugger "
                          "shows its whole cost."};
  return {finding};
}

}  // namespace

const FindingType catalogue::debugger{.name = "debugger",
                                      .meaning = "A debugger or sanitizer was attached.",
                                      .advice =
                                          "jitprobe compare --debugger shows what it costs, and "
                                          "jitprobe diff what else its launch changes.",
                                      .rule = find_debugger};

}  // namespace jitprobe::analysis
