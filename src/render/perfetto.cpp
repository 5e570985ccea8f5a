#include "render/perfetto.h"

#include <utility>

#include "render/json.h"
#include "support/text.h"

namespace jitprobe::render {

std::string to_perfetto(std::span<const Chart> charts) {
  std::string out = R"({"displayTimeUnit":"ms","traceEvents":[)";
  const auto add = [&out](const Json& event) {
    out += out.ends_with('[') ? "\n" : ",\n";
    out += dump_line(event);
  };
  // Numbers of their own, since an exec keeps a pid, and two traces may share one.
  int process = 0;
  int thread = 0;
  for (const Chart& chart : charts) {
    const Lane* previous = nullptr;
    for (const Lane& lane : chart.lanes) {
      if (lane.repeats_others) continue;
      if (previous == nullptr || previous->process != lane.process) {
        add({{"ph", "M"},
             {"name", "process_name"},
             {"pid", ++process},
             {"args", {{"name", printable(lane.process)}}}});
      }
      add({{"ph", "M"},
           {"name", "thread_name"},
           {"pid", process},
           {"tid", ++thread},
           {"args", {{"name", lane.name}}}});
      if (std::exchange(previous, &lane) == nullptr)
        add({{"ph", "i"},
             {"s", "p"},
             {"name", chart.ending},
             {"pid", process},
             {"tid", thread},
             {"ts", microseconds(chart.startup)}});
      for (const ChartEvent& event : lane.events) {
        add({{"ph", "X"},
             {"name", printable(event.name)},
             {"cat", event.category},
             {"pid", process},
             {"tid", thread},
             {"ts", microseconds(event.at)},
             {"dur", microseconds(event.time)},
             {"args", {{"detail", printable(event.detail)}}}});
      }
    }
  }
  return out + "\n]}\n";
}

}  // namespace jitprobe::render
