#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "cuda/arch/releases.h"
#include "cuda/driver/errors.h"
#include "cuda/frameworks/lookup.h"
#include "cuda/image/names.h"
#include "support/python_package.h"
#include "timeline/build/steps.h"

namespace jitprobe::analysis {
namespace {

using namespace std::chrono_literals;
using image::Verdict;

// The longest that a read of the cache takes, including the wait for its lock.
constexpr Nanos longest_cache_read = 500ms;

void judge(Load& load, const trace::Span& record, const Process& process) {
  load.gpus_lacking.clear();
  load.verdict.reset();
  load.needs_tile_jit = false;
  load.entries = image::parse_entries(record.entries);
  const std::vector<image::Entries> inputs = image::parse_link_inputs(record.link_inputs);
  if (load.entries.empty() && inputs.empty()) return;

  const image::Entries linked = load.entries;
  load.lacks_portable_ptx =
      image::judge_image(linked, inputs, {image::future_gpu}) == Verdict::no_image;
  std::set<Verdict> verdicts;
  for (const trace::Device* device : load.gpus) {
    image::Host host{.gpu = {device->capability}};
    if (image::judge_image(linked, inputs, host) != Verdict::native &&
        std::ranges::count(load.gpus_lacking, host.gpu) == 0) {
      load.gpus_lacking.push_back(host.gpu);
      // Of a device link, the input that lacks machine code is the one to describe.
      const auto lacking = std::ranges::find_if(inputs, [&host](const image::Entries& input) {
        return image::select_entry(input, host).verdict != Verdict::native;
      });
      if (lacking != inputs.end()) load.entries = *lacking;
    }
    if (const auto release = cuda::release_of_cuda_version(device->cuda_version))
      host.newest_ptx = release->ptx;
    host.force_jit = !process.settings.force_jit.empty();
    host.disable_jit = !process.settings.disable_jit.empty();
    host.force_tile_jit = !process.settings.force_tile_jit.empty();
    host.disable_tile_jit = !process.settings.disable_tile_jit.empty();
    verdicts.insert(image::judge_image(linked, inputs, host));
    const auto picked = image::select_entry(linked, host).entry;
    load.needs_tile_jit |= picked && linked[*picked].kind == image::CodeKind::tile_ir;
  }
  if (verdicts.size() == 1) load.verdict = *verdicts.begin();
}

// Compilers name what they keep by a hash, or keep it in a cache's folder.
bool has_generated_name(Text path) {
  constexpr size_t shortest_hash = 32;
  size_t digits = 0;
  for (const char c : base_name(path)) {
    digits = contains("0123456789abcdef", Text(&c, 1)) ? digits + 1 : 0;
    if (digits == shortest_hash) return true;
  }
  return contains(path, "/torch_extensions/") || contains(path, "/torchinductor_") ||
         (contains(path, "/.cache/") && python_package_of(path).empty() &&
          !contains(path, "/.cache/uv/") && !contains(path, "/.cache/bazel/"));
}

// Code that a library makes as it runs is that library's, whichever file it passes through.
void find_generated_images(Timeline& timeline) {
  std::set<Text> written;
  for (const auto* file : timeline.trace->all<trace::GeneratedFile>()) written.insert(file->path);
  for (Load& load : timeline.loads) {
    const trace::Span& record = *timeline.spans[load.span].record;
    if (!load.in_file || record.file == timeline.processes[load.process].executable) continue;
    const bool is_bare = record.address == 0 && record.file != record.caller;
    const Framework* maker = first_framework([&](const Framework& each) {
      return !each.calls.file_prefix.empty() &&
             base_name(record.caller).starts_with(each.calls.file_prefix);
    });
    load.is_generated = written.contains(record.file) || has_generated_name(record.file) ||
                        (is_bare && maker != nullptr);
    if (!load.is_generated || !is_bare || record.caller.empty()) continue;
    load.in_file = false;
    load.owner = record.caller;
  }
}

void add_load(Timeline& timeline, size_t index) {
  Span& span = timeline.spans[index];
  Load load{
      .span = index, .process = span.process, .gpus = timeline.processes[span.process].devices};
  if (span.kind == SpanKind::module_load) {
    load.in_file = !span.record->file.empty();
    load.owner = load.in_file ? span.record->file : span.record->caller;
    judge(load, *span.record, timeline.processes[span.process]);
  }
  span.load = timeline.loads.size();
  timeline.loads.push_back(std::move(load));
}

// Handles are reused after an unload, so calls are tied to loads in order of time.
void tie_calls_to_loads(Timeline& timeline) {
  std::vector<size_t> order(timeline.spans.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](size_t index) { return timeline.spans[index].start; });
  std::map<std::pair<size_t, uint64_t>, size_t> load_of_handle;
  for (const size_t index : order) {
    Span& span = timeline.spans[index];
    if (!is_driver_call(span.kind)) continue;
    const std::pair handle(span.process, span.outcome.module);
    if (span.kind == SpanKind::module_load) {
      add_load(timeline, index);
      if (handle.second != 0) load_of_handle[handle] = timeline.loads.size() - 1;
    } else if (const auto known = load_of_handle.find(handle); known != load_of_handle.end()) {
      span.load = known->second;
      timeline.loads[known->second].used |= span.outcome.result == 0 && !span.unfinished;
    }
    // Of a device link with nothing usable, the driver says only that the kernel is not there.
    const bool is_empty_link = span.outcome.result == driver_error::not_found && span.load &&
                               timeline.loads[*span.load].verdict == Verdict::no_image;
    if (!driver_error::is_load_error(span.outcome.result) && !is_empty_link) continue;
    if (!span.load) add_load(timeline, index);
    auto& failure = timeline.loads[*span.load].failure;
    failure = failure.value_or(index);
  }
}

void tie_jit_to_load(Timeline& timeline, size_t index) {
  Span& span = timeline.spans[index];
  const auto call = enclosing_call(timeline, span);
  // NVRTC uses the driver's cache too, but has no image, and a load there is not always a hit.
  if (call && timeline.spans[*call].kind == SpanKind::runtime_compile) return;
  // So does a compiler that is linked into the program, whose calls are not seen.
  if (!call && is_cache_span(span.kind)) return;
  if (!timeline.spans[call.value_or(index)].load) add_load(timeline, call.value_or(index));
  span.load = timeline.spans[call.value_or(index)].load;
  timeline.loads[*span.load].jit_spans.push_back(index);
}

bool has_span(const Timeline& timeline, const Load& load, SpanKind kind) {
  return std::ranges::any_of(load.jit_spans, [&](size_t index) {
    return timeline.spans[index].kind == kind && timeline.spans[index].outcome.result == 0;
  });
}

bool was_a_compile(const Timeline& timeline, const Span& call) {
  if (call.parent && timeline.spans[*call.parent].kind == SpanKind::jit_compile) return true;
  const auto outer = enclosing_call(timeline, call);
  const auto index = outer ? timeline.spans[*outer].load : std::nullopt;
  const Load* load = index ? &timeline.loads[*index] : nullptr;
  if (load != nullptr) {
    // Where CUPTI has recorded the compile too, the other calls into the library are none.
    if (has_span(timeline, *load, SpanKind::jit_compile)) return call.record->id != 0;
    // A miss or a store shows a compile even after a read, since the entry may have been truncated.
    if (has_span(timeline, *load, SpanKind::cache_miss) ||
        has_span(timeline, *load, SpanKind::cache_store))
      return true;
    if (has_span(timeline, *load, SpanKind::cache_load)) return looks_like_compile(call);
  }
  if (load != nullptr && load->verdict) return load->verdict == Verdict::jit;
  return looks_like_compile(call);
}

// Among several GPUs, a load is for those that were current in its calls, or else for those that
// the process has a context on. If that does not explain its JIT or its error, it stays for all.
void tie_loads_to_gpus(Timeline& timeline, const std::vector<size_t>& compiles) {
  std::map<size_t, std::set<int>> of_load;
  std::map<size_t, std::set<int>> of_process;
  std::set<size_t> compiled;
  for (const Span& span : timeline.spans) {
    // A library belongs to no context. Only its use loads it on a GPU.
    const bool is_library =
        span.kind == SpanKind::module_load && span.record->call.starts_with("cuLibrary");
    if (span.load && span.record->current_gpu != 0 && !is_library)
      of_load[*span.load].insert(span.record->current_gpu - 1);
    if (span.outcome.gpu != 0) of_process[span.process].insert(span.outcome.gpu - 1);
  }
  for (const size_t index : compiles) {
    const auto call = enclosing_call(timeline, timeline.spans[index]);
    if (const auto load = call ? timeline.spans[*call].load : std::nullopt) compiled.insert(*load);
  }
  for (size_t index = 0; index < timeline.loads.size(); ++index) {
    Load& load = timeline.loads[index];
    const Span& span = timeline.spans[load.span];
    if (load.gpus.size() < 2 || span.kind != SpanKind::module_load) continue;
    const std::set<int>& used = of_load.contains(index) ? of_load[index] : of_process[load.process];
    Load narrowed = load;
    std::erase_if(narrowed.gpus,
                  [&](const trace::Device* gpu) { return !used.contains(gpu->ordinal); });
    judge(narrowed, *span.record, timeline.processes[load.process]);
    const bool has_trouble = load.failure || !load.jit_spans.empty() || compiled.contains(index);
    if (!narrowed.gpus.empty() && !(has_trouble && narrowed.verdict == Verdict::native))
      load = std::move(narrowed);
  }
}

// CUPTI reports a compile only when it ends. But a load that needs one, and has not returned
// although the compiler is there, is compiling.
void infer_running_compiles(Timeline& timeline) {
  std::set<size_t> processes_with_compiler;
  std::map<size_t, Nanos> busy_until;
  std::set<size_t> is_seen_compiling;
  for (const Span& span : timeline.spans) {
    if (is_library_span(span.kind) && (contains(span.record->file, "libnvidia-ptxjitcompiler") ||
                                       contains(span.record->file, "libnvidia-tileiras"))) {
      processes_with_compiler.insert(span.process);
    }
    if (span.parent && timeline.spans[*span.parent].unfinished) busy_until[*span.parent] = span.end;
    if (span.parent && span.unfinished && span.kind == SpanKind::compiler_call)
      is_seen_compiling.insert(*span.parent);
  }
  for (const Load& load : timeline.loads) {
    Span compile = timeline.spans[load.span];
    // Without the loader source, only the time tells it from a read of the cache.
    const bool has_compiler = timeline.processes[load.process].loader.saw_calls
                                  ? processes_with_compiler.contains(load.process)
                                  : compile.duration() >= longest_cache_read;
    if (!compile.unfinished || is_seen_compiling.contains(load.span) ||
        load.verdict != Verdict::jit || !has_compiler) {
      continue;
    }
    compile.start = std::max(compile.start, busy_until[load.span]);
    compile.kind = SpanKind::jit_compile;
    compile.parent = load.span;
    timeline.spans.push_back(compile);
  }
}

Load::Jit jit_of(const Timeline& timeline, const Load& load) {
  if (load.failure) return Load::Jit::none;
  const auto has = [&](SpanKind kind) { return has_span(timeline, load, kind); };
  // A refused compile leaves a record too, and its error shows only if the module is used.
  const bool refused = load.is_bound_to_fail() && !load.used;
  // A compile of less than a millisecond shows only by its store.
  if ((has(SpanKind::jit_compile) || has(SpanKind::cache_store)) && !refused)
    return Load::Jit::compiled;
  if (has(SpanKind::cache_load)) return Load::Jit::cached;
  const bool needs_ptx = load.verdict == Verdict::jit || load.verdict == Verdict::jit_disabled;
  return needs_ptx && load.used ? Load::Jit::unseen : Load::Jit::none;
}

Text owner_of(const Timeline& timeline, const Span& span) {
  if (span.load) return timeline.loads[*span.load].owner;
  if (is_library_span(span.kind)) return span.record->file;
  if (is_cache_span(span.kind) && span.parent) return timeline.spans[*span.parent].owner;
  if (span.kind == SpanKind::compiler_process) return span.record->file;
  if (span.kind == SpanKind::runtime_compile) return span.record->caller;
  return {};
}

}  // namespace

std::optional<size_t> enclosing_call(const Timeline& timeline, const Span& span) {
  auto outer = span.parent;
  while (outer && !is_driver_call(timeline.spans[*outer].kind) &&
         timeline.spans[*outer].kind != SpanKind::runtime_compile) {
    outer = timeline.spans[*outer].parent;
  }
  return outer;
}

bool looks_like_compile(const Span& call) {
  // Only a compile is recorded at its start, and so has an id. The library's other operations took
  // 5 ms at most when measured.
  return call.record->id != 0 || call.duration() >= 50ms;
}

void find_module_loads(Timeline& timeline) {
  std::vector<Span>& spans = timeline.spans;
  tie_calls_to_loads(timeline);
  find_generated_images(timeline);
  const size_t recorded = spans.size();
  std::vector<size_t> compiles;
  for (size_t index = 0; index < recorded; ++index) {
    if (is_jit_span(spans[index].kind)) tie_jit_to_load(timeline, index);
  }
  for (size_t index = 0; index < recorded; ++index) {
    if (spans[index].kind == SpanKind::compiler_call && was_a_compile(timeline, spans[index])) {
      compiles.push_back(index);
    }
  }
  tie_loads_to_gpus(timeline, compiles);
  infer_running_compiles(timeline);
  for (size_t index = recorded; index < spans.size(); ++index) compiles.push_back(index);
  for (const size_t index : compiles) {
    spans[index].kind = SpanKind::jit_compile;
    tie_jit_to_load(timeline, index);
  }

  for (Load& load : timeline.loads) {
    let_cupti_decide(timeline, load);
    load.jit = jit_of(timeline, load);
  }
  for (Span& span : spans) {
    if (span.kind == SpanKind::compiler_call && span.parent) span.load = spans[*span.parent].load;
    if (span.owner.empty()) span.owner = owner_of(timeline, span);
  }
}

}  // namespace jitprobe::analysis
