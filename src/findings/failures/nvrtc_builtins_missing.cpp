#include "findings/advice/settings.h"
#include "findings/catalogue.h"
#include "support/text.h"

namespace jitprobe::analysis {
namespace {

constexpr int builtin_operation_failure = 7;  // NVRTC_ERROR_BUILTIN_OPERATION_FAILURE

// Empty if NVRTC is linked statically.
Text find_nvrtc(const Timeline& timeline, const Span& compile) {
  Text newest;
  for (const Span& span : timeline.spans) {
    const Text name = base_name(span.owner);
    if (span.process == compile.process && span.kind == SpanKind::library_map &&
        span.start < compile.start && name.starts_with("libnvrtc") && !contains(name, "builtins"))
      newest = span.owner;
  }
  return newest;
}

Findings find_nvrtc_builtins_missing(const Timeline& timeline) {
  const auto failed = std::ranges::find_if(timeline.spans, [](const Span& span) {
    return span.kind == SpanKind::runtime_compile && span.record->call == "nvrtcCompileProgram" &&
           span.outcome.result == builtin_operation_failure;
  });
  if (failed == timeline.spans.end()) return {};
  const std::string nvrtc(find_nvrtc(timeline, *failed));
  Finding finding{
      .id = FindingId::nvrtc_builtins_missing,
      .kind = Finding::Kind::failure,
      .owner = nvrtc.empty() ? std::string(unknown_owner) : nvrtc,
      .title = "NVRTC cannot load libnvrtc-builtins",
      .evidence =
          "nvrtcCompileProgram returned error 7 (\"NVRTC_ERROR_BUILTIN_OPERATION_FAILURE\"). "
          "NVRTC needs the libnvrtc-builtins of its own major and minor version.",
      .fix = {"install the libnvrtc-builtins that belongs to this libnvrtc."}};
  if (!nvrtc.empty()) {
    finding.fix = {
        format("it is shipped beside {}. If it is not there, install that package again; if it is, "
               "have the loader look there:",
               base_name(nvrtc)),
        {prefer_folder_of(nvrtc)}};
  }
  return {finding};
}

}  // namespace

const FindingType catalogue::nvrtc_builtins_missing{
    .name = "nvrtc-builtins-missing",
    .meaning = "NVRTC could not load libnvrtc-builtins, which it needs for every compile.",
    .advice =
        "Put the one of the same release beside libnvrtc, and that folder on LD_LIBRARY_PATH.",
    .rule = find_nvrtc_builtins_missing,
    .needs_loader = true};

}  // namespace jitprobe::analysis
