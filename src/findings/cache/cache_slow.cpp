#include <algorithm>

#include "findings/advice/settings.h"
#include "findings/catalogue.h"
#include "support/text.h"
#include "timeline/timeline.h"
#include "trace/thresholds.h"

namespace jitprobe::analysis {
namespace {

struct CacheSpans {
  std::vector<size_t> all;
  std::vector<size_t> waits;

  Nanos time{};
  Nanos waited{};
  size_t given_up = 0;
};

CacheSpans spans_with(const Timeline& timeline, Text folder) {
  CacheSpans found;
  for (size_t index = 0; index < timeline.spans.size(); ++index) {
    const Span& span = timeline.spans[index];
    const Process& process = timeline.processes[span.process];
    if (!is_cache_span(span.kind) || process.setting == nullptr || process.setting->cache != folder)
      continue;

    found.all.push_back(index);
    found.time += span.self;
    if (span.kind != SpanKind::cache_wait) continue;
    found.waits.push_back(index);
    found.waited += span.self;
    found.given_up += span.outcome.result != 0 ? 1 : 0;
  }
  return found;
}

std::optional<Finding> describe_slow_cache(const trace::CacheState& state, const CacheSpans& used) {
  Finding finding{
      .id = FindingId::cache_slow, .owner = std::string(state.path), .is_owner_in_evidence = true};
  if (used.waited >= threshold::slow_cache) {
    finding.title = "another process holds the cache's lock";
    finding.evidence = format("The driver waited {} for the lock on {}/index.",
                              human_time(used.waited), state.path);
    if (used.given_up != 0)
      finding.evidence += format(" It gave up {}, and then went on without the cache.",
                                 counted(used.given_up, "time"));
    finding.fix = {
        "end a process that hangs with the lock, or share the cache among fewer. This lists who "
        "has it open:",
        {"fuser -v " + shell_word(format("{}/index", state.path))}};
    finding.spans = used.waits;
  } else if (!state.network_file_system.empty() && used.time >= threshold::slow_cache) {
    finding.title = "the cache lies on a network file system";
    finding.evidence = format("{} is on {}, and the driver spent {} with it.", state.path,
                              state.network_file_system, human_time(used.time));
    finding.fix = advise_other_cache();
    finding.fix.advice = "keep it on a local disk (each machine then has to fill its own):";
    finding.spans = used.all;
  } else {
    return std::nullopt;
  }
  return finding;
}

Findings find_cache_slow(const Timeline& timeline) {
  Findings findings;
  for (const auto& [folder, state] : timeline.cache_states) {
    if (auto finding = describe_slow_cache(*state, spans_with(timeline, folder)))
      findings.push_back(std::move(*finding));
  }
  return findings;
}

}  // namespace

const FindingType catalogue::cache_slow{
    .name = "cache-slow",
    .meaning =
        "The driver waited for another process's lock on the cache, or the cache lies on a network "
        "file system and took long.",
    .advice = "End a process that hangs with the lock. Keep the cache on a local disk.",
    .rule = find_cache_slow,
    .also_reported_by = {.doctor = true},
    .is_about_cache = true,
    .precedence = Precedence::takes_alone};

}  // namespace jitprobe::analysis
