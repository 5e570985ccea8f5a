#include <algorithm>
#include <set>
#include <utility>

#include "support/views.h"
#include "timeline/build/steps.h"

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

// On a thread that nothing else is charged to.
Work stretch(Activity activity, size_t process, Nanos start, Nanos end) {
  static constexpr trace::Span no_span{};
  return {.start = start,
          .end = std::max(start, end),
          .process = process,
          .thread = INT32_MAX,
          .activity = activity,
          .span = &no_span};
}

// A debugger also stops a process before its first library is searched for.
void add_stops(const Timeline& timeline, std::vector<Work>& added) {
  // By pid, since only the last program that a process execs gets as far as cuInit.
  std::set<int> traced;
  for (const Process& process : timeline.processes) {
    if (process.setting != nullptr && !process.setting->tracer.empty()) traced.insert(process.pid);
  }
  std::set<size_t> begun;
  for (const Work& work : timeline.works) {
    const Process& process = timeline.processes[work.process];
    if (!traced.contains(process.pid)) continue;
    if (work.activity == Activity::library_map && begun.insert(work.process).second &&
        process.exec_time) {
      added.push_back(
          stretch(Activity::debugger_stop, work.process, *process.exec_time, work.start));
    }
    if (const auto stop = stop_within(work)) added.push_back(*stop);
  }
}

// Debuggers stop the program by themselves at library loads, and cuda-gdb within driver calls too.
bool is_debuggers_own_stop(const Work& work, const Process& process) {
  return work.activity == Activity::debugger_start || work.activity == Activity::debugger_stop ||
         work.activity == Activity::library_map || work.activity == Activity::library_relocate ||
         (is_driver_call(work.activity) && process.debugger == "cuda-gdb");
}

void add_pauses(const Timeline& timeline, std::vector<Work>& added) {
  std::vector<Work> pauses;
  for (const auto& [pause, process] : timeline.pauses) {
    const Nanos middle = pause->time + (pause->end - pause->time) / 2;
    std::set<int> busy_threads;
    bool is_own_stop = false;
    for (const auto* works : {&timeline.works, &std::as_const(added)}) {
      for (const Work& work : *works) {
        if (work.process != process || middle < work.start || middle >= work.end) continue;
        is_own_stop |= is_debuggers_own_stop(work, timeline.processes[process]);
        busy_threads.insert(work.thread);
      }
    }
    if (is_own_stop) continue;
    const Work paused = stretch(Activity::debugger_pause, process, pause->time, pause->end);
    if (busy_threads.empty()) pauses.push_back(paused);
    // On a busy thread it is nested in the work that it interrupts, and so is taken from that.
    for (const int thread : busy_threads) pauses.emplace_back(paused).thread = thread;
  }
  added.insert(added.end(), pauses.begin(), pauses.end());
}

}  // namespace

void find_debugger_work(Timeline& timeline) {
  name_debuggers(timeline);
  for (Work& work : timeline.works) {
    const Process& process = timeline.processes[work.process];
    const bool loads_its_library = !process.debugger.empty() && is_library_work(work.activity) &&
                                   is_debuggers_library(work.span->file);
    if (process.is_debuggers_helper() || loads_its_library)
      work.activity = Activity::debugger_start;
  }
  std::vector<Work> added;
  add_stops(timeline, added);
  if (!timeline.trace->header.debugger.empty() && !timeline.processes.empty()) {
    added.push_back(stretch(Activity::debugger_start, 0, timeline.start,
                            timeline.processes.front().exec_time.value_or(timeline.start)));
  }
  add_pauses(timeline, added);
  timeline.works.insert(timeline.works.end(), added.begin(), added.end());
}

}  // namespace jitprobe::analysis
