#include <set>

#include "cuda/image/vendor.h"
#include "findings/catalogue.h"
#include "findings/sampled_start.h"
#include "support/text.h"
#include "timeline/runtime_compiles.h"
#include "trace/thresholds.h"

namespace jitprobe::analysis {
namespace {

// The segments with which the path enters a compiler's back end.
std::set<const Segment*> find_backend_entries(const SampledStart& start) {
  std::set<const Segment*> entries;
  bool was_in_backend = false;
  for (const Segment* segment : start.path.segments()) {
    const bool is_in_backend = start.frame_of(*segment).is_in_backend;
    if (!std::exchange(was_in_backend, is_in_backend) && is_in_backend) entries.insert(segment);
  }
  return entries;
}

// By the source of the calling line, or by the framework's own ranges. Empty if neither tells.
Text name_function(const Timeline& timeline, const PathPart& work) {
  const Frame& line = timeline.sampling.stacks[work.main_segment().where];
  for (const auto* each : timeline.trace->all<trace::CompiledFunction>()) {
    if (line.code != nullptr && each->file == line.code->file && each->line == line.line)
      return each->function;
  }
  const Text prefix = work.segments().front()->framework->range_of_compile;
  std::vector<Interval> intervals;
  for (const Segment* segment : work.segments())
    intervals.push_back({segment->start, segment->end});
  const IntervalSet own(std::move(intervals));
  std::map<Text, Nanos> times{{"", work.time() / 4}};
  for (const Range& range : timeline.ranges) {
    if (Text name = range.record->name; !prefix.empty() && consume(name, prefix))
      times[first(name, name.find_first_of("#,"))] += own.within({range.start, range.end});
  }
  return std::ranges::max_element(times, {}, [](const auto& each) { return each.second; })->first;
}

Finding recompiles_finding(const PathPart& work, size_t count, Text compiler, Text function) {
  Finding finding = work.finding(
      FindingId::recompiles, Finding::Kind::cost,
      format("{} compiles {} again and again", compiler,
             function.empty() ? "one function" : function),
      {format("The same chain of calls led to at least {} compiles.", count)},
      {.advice = "compile it once, and pass what changes as an argument.",
       .risk = "code that suits every size or value may run slower than code for one."});
  finding.observed = false;
  return finding;
}

// A framework compiles in the call that needs the code, so the same callers mean the same function.
void add_framework_recompiles(const SampledStart& start, Findings& findings) {
  std::map<FrameIndex, size_t> compiles_by_caller;
  for (const Segment* entry : find_backend_entries(start))
    ++compiles_by_caller[start.frame_of(*entry).framework_caller];
  const PathPart compiling = start.path.only(ActivityKind::framework_compile);
  for (const PathPart& work : compiling.split_by(
           [&](const Segment& segment) { return start.frame_of(segment).framework_caller; })) {
    const FrameIndex caller = start.frame_of(*work.segments().front()).framework_caller;
    const size_t count = compiles_by_caller[caller];
    const Framework& framework = *work.segments().front()->framework;
    if (count >= threshold::fewest_recompiles && start.matters(work))
      findings.push_back(
          recompiles_finding(work, count, framework.name, name_function(start.timeline, work)));
  }
}

void add_direct_recompiles(const SampledStart& start, Findings& findings) {
  const std::vector<RuntimeCompile> compiles = find_runtime_compiles(start.timeline);
  std::map<size_t, const RuntimeCompile*> compile_of_span;
  for (const RuntimeCompile& compile : compiles) {
    for (const size_t span : compile.spans) compile_of_span[span] = &compile;
  }
  const auto compile_of = [&](const Segment& segment) {
    return segment.span ? compile_of_span[*segment.span] : nullptr;
  };
  // NVRTC calls a program without a name default_program. cuDNN gives one name to many kernels.
  const PathPart named =
      start.path.only(ActivityKind::runtime_compile).only([&](const Segment& each) {
        const RuntimeCompile* compile = compile_of(each);
        return compile != nullptr && !compile->name.empty() && compile->name != "default_program" &&
               !image::is_vendor_library(compile->owner);
      });
  for (const PathPart& work : named.split_by(
           [&](const Segment& each) { return std::pair(compile_of(each)->name, each.where); })) {
    const size_t count = work.split_by(compile_of).size();
    if (count >= threshold::fewest_recompiles && start.matters(work))
      findings.push_back(recompiles_finding(work, count, compile_of(work.main_segment())->compiler,
                                            base_name(compile_of(work.main_segment())->name)));
  }
}

Findings find_recompiles(const SampledStart& start) {
  Findings findings;
  add_framework_recompiles(start, findings);
  add_direct_recompiles(start, findings);
  return findings;
}

}  // namespace

const FindingType catalogue::recompiles{
    .name = "recompiles",
    .meaning =
        "One kernel or function was compiled again and again, mostly for new shapes or constants.",
    .advice = "Use dynamic shapes or pad to a few, and pass values that change as arguments.",
    .activity_rule = find_recompiles,
    .precedence = Precedence::covers,
    .effect = FindingId::framework_cache};

}  // namespace jitprobe::analysis
