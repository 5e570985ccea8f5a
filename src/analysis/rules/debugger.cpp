#include "analysis/rules/rules.h"
#include "support/text.h"

namespace jitprobe::analysis {

Findings find_debugger(const Timeline& timeline) {
  const std::string name(debugger_of(timeline));
  if (name.empty()) return {};
  Finding finding{.id = "debugger",
                  .kind = Finding::Kind::cost,
                  .owner = name,
                  .title = format("{} was attached", name)};
  Nanos start{};
  Nanos stops{};
  for (size_t index = 0; index < timeline.works.size(); ++index) {
    const Work& work = timeline.works[index];
    if (work.activity != Activity::debugger_start && work.activity != Activity::debugger_stop)
      continue;
    (work.activity == Activity::debugger_start ? start : stops) += work.self;
    finding.works.push_back(index);
  }
  finding.evidence = format(
      "{} {}, and its stops at library loads {}. How much it slowed the driver's calls shows only "
      "beside a run without it.",
      timeline.trace->header.debugger.empty()
          ? "Its own start was before the trace; its libraries and helpers took"
          : "Its own start took",
      human_time(start), human_time(stops));
  finding.fix = name.ends_with("gdb") && stops >= start
                    ? Fix{"have it read the symbols of a library only when you ask (breakpoints in "
                          "the others then do not bind):",
                          {"set auto-solib-add off"}}
                    : Fix{"use it only for the runs that need it; jitprobe compare --debugger "
                          "shows its whole cost."};
  return {finding};
}

}  // namespace jitprobe::analysis
