#include <algorithm>
#include <map>
#include <set>

#include "cuda/frameworks/lookup.h"
#include "cuda/variables/names.h"
#include "findings/advice/known_place.h"
#include "findings/advice/settings.h"
#include "findings/catalogue.h"
#include "findings/finding.h"
#include "findings/framework_match.h"
#include "findings/jit/slow_build.h"
#include "support/text.h"
#include "timeline/runtime_compiles.h"

namespace jitprobe::analysis {
namespace {

using Compiles = std::vector<const RuntimeCompile*>;

constexpr Text the_build = "the build";

// "The compiler NVRTC was given 3 programs (a.cu, ...), for 0.50 s."
std::string describe_compiles(const Compiles& compiles) {
  using Cache = RuntimeCompile::Cache;
  const RuntimeCompile& slowest = **std::ranges::max_element(compiles, {}, &RuntimeCompile::time);
  Nanos time{};
  for (const RuntimeCompile* compile : compiles) time += compile->time;
  std::string text =
      format(fmt::runtime(slowest.is_process ? "{} ran {}" : "The compiler {} was given {}"),
             slowest.compiler, counted(compiles.size(), slowest.is_process ? "time" : "program"));
  if (!slowest.name.empty())
    text += format(" ({}{})", base_name(slowest.name), compiles.size() == 1 ? "" : ", ...");
  text += ", for " + human_time(time);
  const auto hits =
      static_cast<uint64_t>(std::ranges::count(compiles, Cache::hit, &RuntimeCompile::cache));
  const auto misses =
      static_cast<uint64_t>(std::ranges::count(compiles, Cache::miss, &RuntimeCompile::cache));
  if (hits + misses != 0)
    text += format(", with {} and {} in the driver's cache", counted(hits, "hit"),
                   counted(misses, "miss", "misses"));
  return text + ".";
}

Fix advise_keeping(const Framework::Cache& cache, Variables variables) {
  const Text chosen = find_value(variables, cache.variable).value_or("");
  const bool is_set_by_framework =
      !cache.own_folder_mark.empty() && contains(chosen, cache.own_folder_mark);
  const std::vector<std::string> switches = switches_that_disable(cache, variables);
  Fix fix;
  if (!cache.prebuilt.empty()) fix.advice = format("{} Otherwise, ", cache.prebuilt);
  if (!cache.opt_in.empty()) fix.advice = format("{} Then ", cache.opt_in);
  if (!switches.empty()) fix.advice += format("unset {}. Then ", listed(switches));
  for (const Text setting : switches) add_unset(fix, first(setting, setting.find('=')));
  if (!chosen.empty() && !is_set_by_framework) {
    fix.advice += format("keep {} ({}) between starts; in a container, put it on a volume.", chosen,
                         cache.variable);
  } else {
    fix.advice +=
        format("{}. Name a folder that lasts, which in a container is a volume:",
               cache.default_folder.empty()
                   ? "by default it keeps nothing"
                   : format("it keeps the result in {}, which a new machine or container lacks",
                            cache_folder_of(cache, variables)));
    add_lasting_folder(fix, cache.variable, cache.short_name);
  }
  if (!cache.extra_setting.empty() && !has_setting(variables, cache.extra_setting))
    add_setting(fix, cache.extra_setting);
  return fix;
}

Fix advise_compiling_ahead(const RuntimeCompile& compile) {
  return {compile.is_process
              ? "compile ahead of time, or have the program keep the result and use it again."
              : "compile ahead of time, or have the program keep the cubin. Where the driver's "
                "cache has hits, keep that too."};
}

// The part of a library that asked shows in the native function that did, or in the Python above
// it.
const Place* place_that_asked(const Timeline& timeline, const RuntimeCompile& compile) {
  constexpr FindingId id = FindingId::runtime_compiler;
  const Span& span = timeline.spans[std::ranges::max(
      compile.spans, {}, [&](size_t index) { return timeline.spans[index].duration(); })];
  const int pid = timeline.processes[span.process].pid;
  const trace::Span& record = *span.record;
  if (const Place* place = advising_place(timeline, record.asker, record.asker_function, id, pid))
    return place;
  for (const Segment& segment : clipped(timeline.path, span.start, span.end)) {
    const Place* place = segment.pid == pid ? advising_place(timeline, segment, id) : nullptr;
    if (place != nullptr && !place->advice.only_for.empty() &&
        contains(compile.owner, place->advice.only_for))
      return place;
  }
  return advising_place(timeline, compile.owner, "", id, pid);
}

Finding runtime_compiler_finding(const Timeline& timeline, const Framework* framework,
                                 const Place* place, const Compiles& compiles) {
  const RuntimeCompile& slowest = **std::ranges::max_element(compiles, {}, &RuntimeCompile::time);
  const std::string owner = slowest.owner.empty() ? std::string(unknown_owner) : slowest.owner;
  const Text unnamed =
      slowest.is_process || slowest.owner.empty() ? "the program" : base_name(owner);
  Finding finding{
      .id = FindingId::runtime_compiler,
      .kind = framework == nullptr ? Finding::Kind::cost : Finding::Kind::avoidable,
      .owner = owner,
      .title =
          format("{} compiles code at run time", framework == nullptr ? unnamed : framework->name),
      .fix = framework == nullptr
                 ? advise_compiling_ahead(slowest)
                 : advise_keeping(framework->cache,
                                  timeline.processes[slowest.process].compiler_variables)};
  std::map<Text, Compiles> by_compiler;
  for (const RuntimeCompile* compile : compiles) {
    by_compiler[compile->compiler].push_back(compile);
    finding.spans.insert(finding.spans.end(), compile->spans.begin(), compile->spans.end());
  }
  std::vector<std::string> sentences;
  sentences.reserve(by_compiler.size());
  for (const auto& [compiler, own] : by_compiler) sentences.push_back(describe_compiles(own));
  finding.evidence = join(sentences, " ");
  if (framework != nullptr && framework->is_untried)
    finding.evidence += describe_untried(*framework).insert(0, " ");
  if (place != nullptr) take_advice(finding, *place);
  return finding;
}

Findings find_runtime_compiler(const Timeline& timeline) {
  const std::vector<RuntimeCompile> compiles = find_runtime_compiles(timeline);
  if (compiles.empty()) return {};
  const FrameworkMatcher matcher(timeline);
  std::map<std::pair<Text, const Place*>, std::pair<const Framework*, Compiles>> groups;
  std::set<size_t> build_steps;
  for (const RuntimeCompile& step : find_build_steps(timeline, compiles))
    build_steps.insert(step.process);
  for (const RuntimeCompile& compile : compiles) {
    if (compile.is_query) continue;
    const Framework* framework = matcher.framework_of(compile);
    const Place* place = framework == nullptr ? place_that_asked(timeline, compile) : nullptr;
    auto& group = groups[{framework != nullptr                    ? framework->name
                          : build_steps.contains(compile.process) ? the_build
                          : compile.is_process                    ? Text()
                                                                  : compile.owner,
                          place}];
    group.first = framework;
    group.second.push_back(&compile);
  }
  Findings findings;
  for (const auto& [key, group] : groups) {
    findings.push_back(runtime_compiler_finding(timeline, group.first, key.second, group.second));
    // slow-build says more. This one stays for the gates that name it.
    if (key.first != the_build) continue;
    findings.back().is_implied = true;
    findings.back().title = "the command runs a build";
    findings.back().fix = {"see the finding slow-build."};
  }
  return findings;
}

}  // namespace

const FindingType catalogue::runtime_compiler{
    .name = "runtime-compiler",
    .meaning =
        "The program compiles code as it runs, with NVRTC, NVVM or nvJitLink, or with ptxas, nvcc "
        "or a host compiler as a child.",
    .advice = "Keep the framework's own cache between starts; the finding names its variable.",
    .rule = find_runtime_compiler,
    .precedence = Precedence::yields,
    .needs_loader = true};

}  // namespace jitprobe::analysis
