// What is wrong with where a working cache lies.
#include <algorithm>

#include "findings/advice/settings.h"
#include "findings/rules.h"
#include "support/text.h"
#include "trace/thresholds.h"

namespace jitprobe::analysis {
namespace {

struct CacheSpans {
  std::vector<size_t> all;
  std::vector<size_t> waits;
  std::vector<size_t> compiles;
  Nanos time{};
  Nanos waited{};
  size_t given_up = 0;
};

CacheSpans spans_with(const Timeline& timeline, Text folder) {
  CacheSpans found;
  for (size_t index = 0; index < timeline.spans.size(); ++index) {
    const Span& span = timeline.spans[index];
    const Process& process = timeline.processes[span.process];
    if (!is_jit_activity(span.activity) || process.setting == nullptr ||
        process.setting->cache != folder)
      continue;
    if (span.activity == Activity::jit_compile) {
      if (process.settings.force_jit.empty()) found.compiles.push_back(index);
      continue;
    }
    found.all.push_back(index);
    found.time += span.self;
    if (span.activity != Activity::cache_wait) continue;
    found.waits.push_back(index);
    found.waited += span.self;
    found.given_up += span.outcome.result != 0 ? 1 : 0;
  }
  return found;
}

std::optional<Finding> find_slow(const trace::CacheState& state, const CacheSpans& span) {
  Finding finding{.id = "cache-slow", .owner = std::string(state.path)};
  if (span.waited >= threshold::slow_cache) {
    finding.title = "another process holds the cache's lock";
    finding.evidence = format("The driver waited {} for the lock on {}/index.",
                              human_time(span.waited), state.path);
    if (span.given_up != 0)
      finding.evidence += format(" It gave up {}, and then went on without the cache.",
                                 counted(span.given_up, "time"));
    finding.fix = {
        "end a process that hangs with the lock, or share the cache among fewer. This lists who "
        "has it open:",
        {"fuser -v " + shell_word(format("{}/index", state.path))}};
    finding.spans = span.waits;
  } else if (!state.network_file_system.empty() && span.time >= threshold::slow_cache) {
    finding.title = "the cache lies on a network file system";
    finding.evidence = format("{} is on {}, and the driver spent {} with it.", state.path,
                              state.network_file_system, human_time(span.time));
    finding.fix = advise_other_cache();
    finding.fix.advice = "keep it on a local disk (each machine then has to fill its own):";
    finding.spans = span.all;
  } else {
    return std::nullopt;
  }
  return finding;
}

std::optional<Finding> find_ephemeral(const trace::CacheState& state, const CacheSpans& span) {
  if (state.ephemeral_storage.empty() || state.new_entries == 0 || span.compiles.empty())
    return std::nullopt;
  Finding finding = ephemeral_cache_finding(state.path, state.ephemeral_storage);
  finding.spans = span.compiles;
  return finding;
}

}  // namespace

Findings find_bad_cache_place(const Timeline& timeline) {
  Findings findings;
  for (const auto& [folder, state] : timeline.cache_states) {
    const CacheSpans span = spans_with(timeline, folder);
    for (const auto find : {find_slow, find_ephemeral}) {
      if (auto finding = find(*state, span)) findings.push_back(std::move(*finding));
    }
  }
  return findings;
}

}  // namespace jitprobe::analysis
