#include "timeline/timeline.h"

#include <algorithm>
#include <tuple>

#include "support/views.h"
#include "timeline/build/steps.h"

namespace jitprobe::analysis {
namespace {

bool is_probe(Text path) {
  return base_name(path) == JITPROBE_CUPTI_PROBE || base_name(path) == JITPROBE_NVTX_PROBE;
}

// Loading the probe, and whatever the probe loads, is jitprobe's cost and not the target's.
void claim_own_work(std::vector<Span>& spans) {
  for (Span& span : spans) {
    if (span.kind == SpanKind::debugger_stop) continue;
    if ((span.parent && spans[*span.parent].kind == SpanKind::probe) ||
        (is_library_span(span.kind) && is_probe(span.record->file))) {
      span.kind = SpanKind::probe;
    }
  }
}

void cut_slices(Timeline& timeline) {
  std::vector<Span>& spans = timeline.spans;
  std::vector<Nanos> covered_to(spans.size());
  const auto add_slice = [&](size_t index, Nanos end) {
    if (end <= covered_to[index]) return;
    timeline.slices.push_back({covered_to[index], end, index});
    spans[index].self += end - covered_to[index];
  };
  for (size_t index = 0; index < spans.size(); ++index) {
    covered_to[index] = spans[index].start;
    if (const auto parent = spans[index].parent) {
      add_slice(*parent, spans[index].start);
      covered_to[*parent] = std::max(covered_to[*parent], spans[index].end);
    }
  }
  for (size_t index = 0; index < spans.size(); ++index) add_slice(index, spans[index].end);
}

}  // namespace

void nest_spans(std::vector<Span>& spans) {
  const auto order = [](const Span& span) {
    return std::tuple(span.process, span.thread, span.start, -span.end,
                      span.kind == SpanKind::probe);
  };
  std::ranges::stable_sort(spans, {}, order);
  std::vector<size_t> open;
  for (size_t index = 0; index < spans.size(); ++index) {
    Span& span = spans[index];
    const auto encloses = [&span](const Span& outer) {
      return outer.process == span.process && outer.thread == span.thread &&
             (span.start < outer.end || span.end <= outer.end);
    };
    while (!open.empty() && !encloses(spans[open.back()])) open.pop_back();
    span.parent = open.empty() ? std::nullopt : std::optional(open.back());
    if (span.parent) span.end = std::min(span.end, spans[*span.parent].end);
    open.push_back(index);
  }
}

trace::TextList command_of_program(const Timeline& timeline) {
  const trace::Container* container = timeline.container;
  return container == nullptr || container->program.empty() || !container->problem.empty()
             ? timeline.trace->header.command
             : container->program;
}

Text debugger_of(const Timeline& timeline) {
  for (const Process& process : timeline.processes) {
    if (!process.debugger.empty()) return process.debugger;
  }
  return timeline.trace->header.debugger;
}

bool is_launching_debugger(const Timeline& timeline, int pid) {
  return !timeline.trace->header.debugger.empty() && pid == timeline.sampling.root();
}

Timeline build_timeline(const trace::Trace& trace, Nanos present) {
  Timeline timeline{.trace = &trace,
                    .start = trace.header.time,
                    .program_start = trace.header.time,
                    .end = std::max(present, trace.header.time)};
  read_records(timeline);
  fold_compiler_processes(timeline);
  merge_sources(timeline);
  add_debugger_spans(timeline);
  add_container_spans(timeline);
  add_inferred_compiles(timeline);
  nest_spans(timeline.spans);
  add_hidden_loads(timeline);
  claim_own_work(timeline.spans);
  find_module_loads(timeline);
  cut_slices(timeline);
  if (timeline.is_sampled()) {
    find_critical_path(timeline);
    mark_debuggers_work(timeline);
    mark_unlisted_tuning(timeline);
    find_process_roles(timeline);
    mark_repeated_imports(timeline);
  } else {
    find_unsampled_path(timeline);
  }
  return timeline;
}

}  // namespace jitprobe::analysis
