#include "timeline/span_summary.h"

#include "support/text.h"
#include "timeline/ledger.h"
#include "timeline/requests.h"

namespace jitprobe::analysis {
namespace {

std::string describe_span(const Span& span) {
  const std::string from = span.owner.empty() ? "" : format(" from {}", base_name(span.owner));
  switch (span.activity) {
    case Activity::library_construct:
      return format("running the constructors of {}", base_name(span.owner));
    case Activity::library_map:
    case Activity::library_relocate:
      return format("loading {}", base_name(span.owner));
    case Activity::driver_init:
      return "initialising the driver";
    case Activity::context:
      return "creating a context";
    case Activity::jit_compile:
      return "compiling PTX" + from;
    case Activity::cache_load:
      return "reading cached code" + from;
    case Activity::cache_miss:
      return "looking for cached code" + from;
    case Activity::cache_wait:
      return "waiting for the cache's lock";
    case Activity::compiler_process:
      return format("running {}", base_name(span.owner));
    case Activity::cache_store:
      return "caching compiled code" + from;
    case Activity::runtime_compile:
      return format("compiling in {}{}", span.record->call, from);
    case Activity::launch:
      return "launching a new kernel" + from;
    case Activity::graph_setup:
      return "setting up a graph";
    case Activity::debugger_start:
    case Activity::debugger_stop:
      return "waiting for the debugger";
    case Activity::debugger_pause:
      return "paused in the debugger";
    case Activity::probe:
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
