#include "record/launch/launcher.h"

#include "jitprobe/contract.h"
#include "os/clock.h"
#include "os/machine.h"
#include "record/launch/rank.h"
#include "support/error.h"
#include "support/host.h"

namespace jitprobe::launch {

os::Descriptor open_output(const LaunchPlan& plan) {
  if (plan.output_to.empty()) return {};
  os::Descriptor file = os::open_for_writing(plan.output_to);
  if (!file.is_open())
    throw Error(format("cannot write {}: {}", plan.output_to, describe_errno(errno)));
  return file;
}

void add_header(trace::Recording& recording, const LaunchPlan& plan, Nanos start,
                trace::SourceChoice sources, bool output_is_buffered) {
  const std::vector<std::string> shown = plan.shown_command();
  const std::vector<trace::Text> command(shown.begin(), shown.end());
  const std::vector<trace::Text> typed(plan.options.begin(), plan.options.end());
  const Nanos wall_start = os::wall_time() - (os::now() - start);
  recording.add(trace::Header{trace_format_version, JITPROBE_VERSION, start, wall_start, command,
                              plan.until.text, base_name(plan.debugger), false, os::host_name(),
                              own_rank(), sources, output_is_buffered, typed,
                              on_windows ? trace::windows : ""});
}

}  // namespace jitprobe::launch
