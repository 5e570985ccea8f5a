#include "findings/host/slow_gc.h"

#include "findings/catalogue.h"
#include "findings/sampled_start.h"
#include "support/text.h"

namespace jitprobe::analysis {
namespace {

constexpr const char* collect_less =
    "have it collect less often, with this as the program's first line:";
constexpr const char* rare_gc = "import gc; gc.set_threshold(1_000_000)";

Findings find_slow_gc(const SampledStart& start) {
  constexpr const char* evidence = "Each full collection goes through every object that is alive.";
  // What a process collects as it exits, no setting of the collector spares.
  const PathPart collecting = start.path.only(ActivityKind::gc).only([&](const Segment& each) {
    return start.frame_of(each).python != 0;
  });
  if (!start.matters(collecting)) return {};
  // Libraries also collect on purpose, so only the time of one line of the user's is a sure saving.
  const PathPart line = collecting.by_line().front();
  const Frame& frame = start.frame_of(line.main_segment());
  if (frame.python != 0 && frame.python == frame.own && line.time() >= collecting.time() / 4 * 3) {
    return {collecting.finding(
        FindingId::slow_gc, Finding::Kind::avoidable, slow_gc_title, {evidence},
        {.advice =
             "if the line calls gc.collect(), collect once, outside the loop, or call "
             "gc.freeze() before it. Otherwise call gc.disable() first thing, and gc.freeze() "
             "and gc.enable() once the program is ready.",
         .risk =
             "garbage in reference cycles, and any GPU memory that it holds, is freed later, or "
             "never if it was frozen.",
         .overlay = {.python = rare_gc, .advice = collect_less, .commands = {rare_gc}}})};
  }
  return {collecting.finding(FindingId::slow_gc, Finding::Kind::cost, slow_gc_title, {evidence},
                             advise_collecting_less(collecting.has_own_line()))};
}

}  // namespace

Fix advise_collecting_less(bool has_own_script) {
  Fix fix{.advice = collect_less,
          .commands = {rare_gc},
          .risk = "garbage in reference cycles, and any GPU memory that it holds, is freed later.",
          .overlay = {.python = rare_gc}};
  if (!has_own_script) {
    fix.advice =
        "have each Python process collect less often, through a module that it runs first:";
    fix.commands = {"mkdir -p ~/.config/rare-gc",
                    format("echo '{}' >~/.config/rare-gc/sitecustomize.py", rare_gc),
                    "export PYTHONPATH=~/.config/rare-gc${PYTHONPATH:+:$PYTHONPATH}"};
    fix.risk += " That module hides any other sitecustomize.py.";
  }
  return fix;
}

const FindingType catalogue::slow_gc{
    .name = "slow-gc",
    .meaning = "Python's garbage collector took a large part of the start.",
    .advice =
        "Begin the program with: import gc; gc.set_threshold(1_000_000). If it calls "
        "gc.collect() in a loop, collect once instead.",
    .activity_rule = find_slow_gc};

}  // namespace jitprobe::analysis
