#include "timeline/runtime_compiles.h"

#include <algorithm>
#include <map>

#include "support/views.h"

namespace jitprobe::analysis {
namespace {

using Cache = RuntimeCompile::Cache;

Text compiler_of(const Span& span) {
  if (span.kind == SpanKind::compiler_process) return base_name(span.record->file);
  if (span.record->call.starts_with("nvrtc")) return "NVRTC";
  return span.record->call.starts_with("nvvm") ? "NVVM" : "nvJitLink";
}

bool compiles(const Span& span) {
  if (span.kind == SpanKind::compiler_process) return !span.record->name.empty();
  return !contains(span.record->call, "Create");
}

std::map<std::string, Nanos> sum_stages(const Timeline& timeline, const Span& span) {
  std::map<std::string, Nanos> stages;
  if (span.kind != SpanKind::compiler_process) return stages;
  for (const CompilerStage& stage : timeline.processes[span.process].stages) {
    const Text name = base_name(timeline.processes[stage.process].executable);
    const bool is_for_host = contains(name, "clang") || name.starts_with("cc1") ||
                             contains(name, "++") || contains(name, "gcc") || name == "cc";
    stages[is_for_host ? host_compiler_stage : std::string(name)] += stage.time;
  }
  return stages;
}

void note_cache_use(const Span& span, RuntimeCompile& compile) {
  if (span.kind == SpanKind::cache_miss && compile.missed_entry.empty())
    compile.missed_entry = base_name(span.record->file);
  // NVRTC looks twice, and a store after a load shows that the load was no hit.
  if (span.kind == SpanKind::cache_miss || span.kind == SpanKind::cache_store)
    compile.cache = Cache::miss;
  if (span.kind == SpanKind::cache_load && compile.cache == Cache::unused)
    compile.cache = Cache::hit;
}

}  // namespace

std::vector<RuntimeCompile> find_runtime_compiles(const Timeline& timeline) {
  std::vector<size_t> order;
  for (size_t index = 0; index < timeline.spans.size(); ++index) {
    if (is_runtime_compile(timeline.spans[index].kind)) order.push_back(index);
  }
  // Handles are used again, so calls are tied to programs in order of time.
  std::ranges::stable_sort(order, {}, [&](size_t index) { return timeline.spans[index].start; });
  std::vector<RuntimeCompile> found;
  std::map<std::pair<size_t, uint64_t>, size_t> compile_of_handle;
  std::map<size_t, size_t> compile_of_span;
  for (const size_t index : order) {
    const Span& span = timeline.spans[index];
    const std::pair handle(span.process, span.outcome.module);
    // NVRTC compiles a program once, so a second call is for a new one whose creation was not seen.
    const bool is_new =
        handle.second == 0 || !compiles(span) || !compile_of_handle.contains(handle) ||
        (span.record->call == "nvrtcCompileProgram" && !found[compile_of_handle[handle]].is_query);
    if (is_new) {
      compile_of_handle[handle] = found.size();
      found.push_back({.compiler = std::string(compiler_of(span)),
                       .owner = std::string(span.owner),
                       .is_process = span.kind == SpanKind::compiler_process,
                       .is_query = true,
                       .at = span.start - timeline.start,
                       .process = span.process,
                       .stages = sum_stages(timeline, span)});
    }
    RuntimeCompile& compile = found[compile_of_span[index] = compile_of_handle[handle]];
    if (compile.name.empty()) compile.name = span.record->name;
    compile.is_query &= !compiles(span);
    compile.time += span.self;
    compile.spans.push_back(index);
  }
  for (const Span& span : timeline.spans) {
    const auto call = is_cache_span(span.kind) && span.parent ? compile_of_span.find(*span.parent)
                                                              : compile_of_span.end();
    if (call != compile_of_span.end()) note_cache_use(span, found[call->second]);
  }
  return found;
}

}  // namespace jitprobe::analysis
