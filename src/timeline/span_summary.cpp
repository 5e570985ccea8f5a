#include "timeline/span_summary.h"

#include "support/text.h"
#include "timeline/ledger.h"
#include "timeline/requests.h"

namespace jitprobe::analysis {
namespace {

std::string describe_span(const Span& span) {
  const std::string from = span.owner.empty() ? "" : format(" from {}", base_name(span.owner));
  switch (span.kind) {
    case SpanKind::library_construct:
      return format("running the constructors of {}", base_name(span.owner));
    case SpanKind::library_map:
    case SpanKind::library_relocate:
      return format("loading {}", base_name(span.owner));
    case SpanKind::driver_init:
      return "initialising the driver";
    case SpanKind::context:
      return "creating a context";
    case SpanKind::jit_compile:
      return "compiling PTX" + from;
    case SpanKind::cache_load:
      return "reading cached code" + from;
    case SpanKind::cache_miss:
      return "looking for cached code" + from;
    case SpanKind::cache_wait:
      return "waiting for the cache's lock";
    case SpanKind::compiler_process:
      return format("running {}", base_name(span.owner));
    case SpanKind::cache_store:
      return "caching compiled code" + from;
    case SpanKind::runtime_compile:
      return format("compiling in {}{}", span.record->call, from);
    case SpanKind::launch:
      return "launching a new kernel" + from;
    case SpanKind::graph_setup:
      return "setting up a graph";
    case SpanKind::debugger_start:
    case SpanKind::debugger_stop:
      return "waiting for the debugger";
    case SpanKind::debugger_pause:
      return "paused in the debugger";
    case SpanKind::scheduling:
      return "waiting for a node";
    case SpanKind::image_pull:
      return format("pulling {}", span.owner);
    case SpanKind::container_create:
      return "creating the container";
    case SpanKind::nvidia_hook:
      return "giving the container its GPU";
    case SpanKind::probe:
      return "recording";
    default:
      return "loading device code" + from;
  }
}

}  // namespace

SpanSummary summarise_span(const Timeline& timeline, const Span& span) {
  const trace::Span* request = request_behind(timeline, span);
  return {category_of(timeline, span), std::string(span.owner),
          describe_span(span),         std::string(request == nullptr ? "" : request->api),
          span.start - timeline.start, span.self};
}

}  // namespace jitprobe::analysis
