#include "trace/trace.h"

namespace jitprobe::trace {
namespace {

void end_span(Record& begun, const Outcome& outcome) {
  if (auto* span = std::get_if<Span>(&begun)) {
    span->outcome = outcome;
    span->is_open = false;
  } else if (auto* range = std::get_if<Range>(&begun)) {
    range->end = outcome.end;
    range->is_open = false;
  }
}

}  // namespace

void Trace::add(const Record& record) {
  Record& added = records.emplace_back(record);
  if (auto* span = std::get_if<Span>(&added)) {
    span->is_open = span->id != 0;
    if (span->is_open) open[{span->pid, span->source, span->id}] = &added;
  } else if (auto* range = std::get_if<Range>(&added)) {
    range->is_open = range->id != 0;
    if (range->is_open) open[{range->pid, Source::nvtx, range->id}] = &added;
  } else if (const auto* end = std::get_if<SpanEnd>(&added)) {
    // A child that was forked inside a span ends it too, and that end has no start.
    if (const auto begun = open.extract({end->pid, end->source, end->id}))
      end_span(*begun.mapped(), end->outcome);
  } else if (const auto* process = std::get_if<Process>(&added)) {
    // After an exec, or in a new process with an old pid, the ids start again.
    open.erase(open.lower_bound({process->pid, process->source, 0}),
               open.upper_bound({process->pid, process->source, UINT64_MAX}));
  } else if (const auto* view = std::get_if<ContainerView>(&added)) {
    header.sources = view->sources;
  }
}

}  // namespace jitprobe::trace
