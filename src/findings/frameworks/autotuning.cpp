#include "findings/advice/known_place.h"
#include "findings/catalogue.h"
#include "findings/framework_match.h"
#include "findings/sampled_start.h"
#include "support/text.h"

namespace jitprobe::analysis {
namespace {

// A library that tunes is often seen only by what it loads and compiles.
const Place* place_of_spans(const SampledStart& start, const PathPart& tuning) {
  for (const Segment* segment : tuning.segments()) {
    if (!segment->span) continue;
    const Span& span = start.timeline.spans[*segment->span];
    for (const Text file : {Text(span.owner), span.record->api_file}) {
      if (const Place* place =
              advising_place(start.timeline, file, "", FindingId::autotuning, segment->pid))
        return place;
    }
  }
  return nullptr;
}

// The finding's fix is the setting with which the framework keeps its results, where it can.
void check_results_are_kept(const Timeline& timeline, const Framework& framework,
                            Variables variables, Finding& finding) {
  Fix& fix = finding.fix;
  const VariableChange setting = fix.variables.front();
  const auto* source = find_cache_record(timeline, source_record_of(framework.name));
  const auto* results = find_cache_record(timeline, tuning_record_of(framework.name),
                                          cache_folder_of(framework.cache, variables));
  const std::string exception =
      format("{} keeps no result for a kernel whose configs have a {}{}", framework.name,
             framework.cache.tuning_obstacle,
             source == nullptr ? "" : format(", and {} has one", base_name(source->path)));
  if (results != nullptr && results->new_files != 0 && source == nullptr) {
    fix = {"nothing: it has kept the results, so the next start with this cache is spared it."};
    return;
  }
  if (has_setting(variables, format("{}={}", setting.name, setting.value.value_or("")))) {
    finding.kind = Finding::Kind::cost;
    fix = {.advice = format("{} is set already, but {}. Do without that, or try fewer candidates.",
                            setting.name, exception),
           .risk = fix.risk};
    return;
  }

  if (source == nullptr) return;
  finding.kind = Finding::Kind::cost;
  fix.advice = format("{}. For the others, {}", exception, fix.advice);
}

Finding autotuning_finding(const SampledStart& start, const PathPart& tuning) {
  const Framework* framework = tuning.segments().front()->framework;
  Finding finding = tuning.finding(
      FindingId::autotuning, Finding::Kind::cost,
      format("{} tries out kernels to find the fastest",
             framework == nullptr ? "the program" : framework->name),
      {"It times several versions of a kernel for each new size."},
      {.advice = "save the winners and load them on the next start, or try fewer candidates.",
       .risk = "a saved choice may not be the fastest on another GPU or for other sizes."});
  finding.observed = framework != nullptr;
  if (framework == nullptr) {
    if (const Place* place = place_of_spans(start, tuning)) take_advice(finding, *place);
  } else if (!framework->cache.tuning_files.empty() && !finding.fix.variables.empty()) {
    check_results_are_kept(start.timeline, *framework, start.variables_of(tuning), finding);
  }
  return finding;
}

Findings find_autotuning(const SampledStart& start) {
  // What a framework's cache would keep is framework-cache's, unless there is a way to spare it.
  const PathPart tuning = start.path.only(ActivityKind::autotune).only([&](const Segment& segment) {
    return !start.frame_of(segment).is_cacheable.has_value() ||
           start.path.place_of(segment, FindingId::autotuning) != nullptr;
  });
  Findings findings;
  for (const PathPart& own : tuning.split_by(&Segment::framework)) {
    if (start.matters(own)) findings.push_back(autotuning_finding(start, own));
  }
  return findings;
}

}  // namespace

const FindingType catalogue::autotuning{
    .name = "autotuning",
    .meaning =
        "The program timed candidate kernels or algorithms, as Triton's autotuner and cuDNN's "
        "benchmark mode do.",
    .advice = "Keep the results, as with TRITON_CACHE_AUTOTUNING=1, or try fewer candidates.",
    .activity_rule = find_autotuning,
    .precedence = Precedence::covers_with_its_fix};

}  // namespace jitprobe::analysis
