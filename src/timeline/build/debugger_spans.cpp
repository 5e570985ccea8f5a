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
  for (const Span& span : timeline.spans) {
    if (is_library_span(span.kind) &&
        base_name(span.record->file).starts_with("libsanitizer-collection")) {
      timeline.processes[span.process].debugger = "compute-sanitizer";
    }
  }
}

// A debugger stops the program while a library is mapped and relocated, to read its symbols.
// Nothing else there makes the thread wait, unless it reads from disk.
std::optional<Span> stop_within(const Span& span) {
  if (span.kind != SpanKind::library_map && span.kind != SpanKind::library_relocate)
    return std::nullopt;
  if (span.outcome.cpu == Nanos{} || span.outcome.bytes_read != 0 ||
      span.duration() <= span.outcome.cpu)
    return std::nullopt;
  return Span{.start = span.start + span.outcome.cpu,
              .end = span.end,
              .process = span.process,
              .thread = span.thread,
              .kind = SpanKind::debugger_stop,
              .record = span.record};
}

// A span that belongs to no thread, so that it is nested in no other.
Span stretch(SpanKind kind, size_t process, Nanos start, Nanos end) {
  static constexpr trace::Span no_record{};
  return {.start = start,
          .end = std::max(start, end),
          .process = process,
          .thread = no_thread,
          .kind = kind,
          .record = &no_record};
}

// A debugger also stops a process before its first library is searched for.
void add_stops(const Timeline& timeline, std::vector<Span>& added) {
  // By pid, since only the last program that a process execs gets as far as cuInit.
  std::set<int> traced;
  for (const Process& process : timeline.processes) {
    if (process.setting != nullptr && !process.setting->tracer.empty()) traced.insert(process.pid);
  }
  std::set<size_t> begun;
  for (const Span& span : timeline.spans) {
    const Process& process = timeline.processes[span.process];
    if (!traced.contains(process.pid)) continue;
    if (span.kind == SpanKind::library_map && begun.insert(span.process).second &&
        process.exec_time) {
      added.push_back(
          stretch(SpanKind::debugger_stop, span.process, *process.exec_time, span.start));
    }
    if (const auto stop = stop_within(span)) added.push_back(*stop);
  }
}

// Debuggers stop the program by themselves at library loads, and cuda-gdb within driver calls too.
bool is_debuggers_own_stop(const Span& span, const Process& process) {
  return span.kind == SpanKind::debugger_start || span.kind == SpanKind::debugger_stop ||
         span.kind == SpanKind::library_map || span.kind == SpanKind::library_relocate ||
         (is_driver_call(span.kind) && process.debugger == "cuda-gdb");
}

void add_pauses(const Timeline& timeline, std::vector<Span>& added) {
  std::vector<Span> pauses;
  for (const auto& [pause, process] : timeline.pauses) {
    const Nanos middle = pause->time + (pause->end - pause->time) / 2;
    Nanos start = pause->time;
    std::set<int> busy_threads;
    bool is_own_stop = false;
    for (const auto* spans : {&timeline.spans, &std::as_const(added)}) {
      for (const Span& span : *spans) {
        if (span.process != process || middle < span.start || middle >= span.end) continue;
        is_own_stop |= is_debuggers_own_stop(span, timeline.processes[process]);
        busy_threads.insert(span.thread);
        // The process ran to begin that span, so the short stops before it were other ones.
        start = std::max(start, span.start);
      }
    }
    if (is_own_stop) continue;
    const Span paused = stretch(SpanKind::debugger_pause, process, start, pause->end);
    if (busy_threads.empty()) pauses.push_back(paused);
    // On a busy thread it is nested in the span that it interrupts, and so is taken from that.
    for (const int thread : busy_threads) pauses.emplace_back(paused).thread = thread;
  }
  added.insert(added.end(), pauses.begin(), pauses.end());
}

}  // namespace

void add_debugger_spans(Timeline& timeline) {
  name_debuggers(timeline);
  for (Span& span : timeline.spans) {
    const Process& process = timeline.processes[span.process];
    const bool loads_its_library = !process.debugger.empty() && is_library_span(span.kind) &&
                                   is_debuggers_library(span.record->file);
    if (process.is_debuggers_helper() || loads_its_library) span.kind = SpanKind::debugger_start;
  }
  std::vector<Span> added;
  add_stops(timeline, added);
  if (!timeline.trace->header.debugger.empty() && !timeline.processes.empty()) {
    added.push_back(stretch(SpanKind::debugger_start, 0, timeline.start,
                            timeline.processes.front().exec_time.value_or(timeline.start)));
  }
  add_pauses(timeline, added);
  timeline.spans.insert(timeline.spans.end(), added.begin(), added.end());
}

void mark_debuggers_work(Timeline& timeline) {
  if (debugger_of(timeline).empty()) return;
  const Sampling& sampling = timeline.sampling;
  std::set<int> own_processes;
  for (const Process& process : timeline.processes) {
    if (process.is_debuggers_helper()) own_processes.insert(process.pid);
  }
  Text executable;
  if (const auto root = sampling.processes.find(sampling.root());
      root != sampling.processes.end() && is_launching_debugger(timeline, root->first))
    executable = root->second->executable;
  const auto is_debugger = [executable](Text file) { return !file.empty() && file == executable; };
  for (const auto& [pid, process] : sampling.processes) {
    if (is_debugger(process->executable)) own_processes.insert(pid);
  }
  const auto binary_at = [&sampling](FrameIndex frame) {
    return frame == 0 ? Text() : sampling.stacks[frame].code->binary;
  };
  for (Segment& segment : timeline.path) {
    if (names_of(segment.kind).category == Category::program &&
        (own_processes.contains(segment.pid) || is_debuggers_library(binary_at(segment.frame))))
      segment.kind = ActivityKind::debugger;
    // A thread with no line of its own has that of the one that waits for it.
    if (segment.kind == ActivityKind::debugger || is_debugger(binary_at(segment.where)))
      segment.where = 0;
  }
}

}  // namespace jitprobe::analysis
