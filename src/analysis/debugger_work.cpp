#include <algorithm>

#include "analysis/timeline_steps.h"
#include "support/views.h"

namespace jitprobe::analysis {
namespace {

bool is_debuggers_library(Text path) {
  const Text name = base_name(path);
  return name.starts_with("libcudadebugger.") || name.starts_with("libsanitizer-") ||
         name.starts_with("libTreeLauncher") || name.starts_with("libInterceptorInjection");
}

void name_debuggers(Timeline& timeline) {
  for (Process& process : timeline.processes) {
    if (process.setting == nullptr) continue;
    const Text tracer = base_name(process.setting->tracer);
    process.debugger = tracer.starts_with("cuda-gdb") ? "cuda-gdb" : tracer;
  }
  for (const Work& work : timeline.works) {
    if (is_library_work(work.activity) &&
        base_name(work.span->file).starts_with("libsanitizer-collection")) {
      timeline.processes[work.process].debugger = "compute-sanitizer";
    }
  }
}

// A debugger stops the program while a library is mapped and relocated, to read its symbols.
// Nothing else there makes the thread wait, unless it reads from disk.
std::optional<Work> stop_within(const Work& work) {
  if (work.activity != Activity::library_map && work.activity != Activity::library_relocate)
    return std::nullopt;
  if (work.outcome.cpu == Nanos{} || work.outcome.bytes_read != 0 ||
      work.duration() <= work.outcome.cpu)
    return std::nullopt;
  return Work{.start = work.start + work.outcome.cpu,
              .end = work.end,
              .process = work.process,
              .thread = work.thread,
              .activity = Activity::debugger_stop,
              .span = work.span};
}

}  // namespace

void find_debugger_work(Timeline& timeline) {
  name_debuggers(timeline);
  std::vector<Work> added;
  for (Work& work : timeline.works) {
    const Process& process = timeline.processes[work.process];
    if (process.is_debuggers_helper() ||
        (!process.debugger.empty() && is_library_work(work.activity) &&
         is_debuggers_library(work.span->file))) {
      work.activity = Activity::debugger_start;
    } else if (process.setting != nullptr && !process.setting->tracer.empty()) {
      if (const auto stop = stop_within(work)) added.push_back(*stop);
    }
  }
  const auto processes = timeline.trace->all<trace::Process>();
  if (!timeline.trace->header.debugger.empty() && !processes.empty() &&
      processes.front()->time > timeline.start) {
    static constexpr trace::Span no_span{};
    constexpr int thread_of_its_own = INT32_MAX;
    added.push_back({.start = timeline.start,
                     .end = processes.front()->time,
                     .thread = thread_of_its_own,
                     .activity = Activity::debugger_start,
                     .span = &no_span});
  }
  timeline.works.insert(timeline.works.end(), added.begin(), added.end());
}

}  // namespace jitprobe::analysis
