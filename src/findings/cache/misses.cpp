#include "findings/cache/misses.h"

#include <set>
#include <tuple>

#include "timeline/runtime_compiles.h"
#include "trace/thresholds.h"

namespace jitprobe::analysis {
namespace {

size_t count_finished_images(const Timeline& timeline, const LoadGroup& loads) {
  std::set<std::pair<Text, uint64_t>> images;
  for (const Load* load : loads) {
    const Span& span = timeline.spans[load->span];
    if (!span.unfinished) images.emplace(load->owner, span.record->address);
  }
  return images.size();
}

bool saw_cache_work(const Timeline& timeline, const LoadGroup& loads) {
  return std::ranges::any_of(
      jit_spans_of(loads), [&](size_t index) { return is_cache_span(timeline.spans[index].kind); });
}

std::vector<CacheUse> cache_uses(const Timeline& timeline) {
  std::map<std::tuple<Text, Text, uint64_t, int>, CacheUse> uses;
  const auto use_of = [&](const Process& process, const Span& span) -> CacheUse& {
    const Text folder = process.setting->cache;
    const auto key = std::tuple(folder, process.settings.disable_cache,
                                process.settings.cache_limit, process.setting->cache_errno);
    CacheUse& use = uses.try_emplace(key, CacheUse{&process, nullptr}).first->second;
    // A compile that was cut off had nothing to store, so the disk says nothing about it.
    if (timeline.cache_states.contains(folder) && !span.unfinished)
      use.state = timeline.cache_states.at(folder);
    return use;
  };
  for (const Load& load : timeline.loads) {
    const Process& process = timeline.processes[load.process];
    // Forced JIT never reads the cache, whatever its state.
    if (load.jit == Load::Jit::compiled && process.setting != nullptr &&
        process.settings.force_jit.empty())
      use_of(process, timeline.spans[load.span]).loads.push_back(&load);
  }
  for (const RuntimeCompile& compile : find_runtime_compiles(timeline)) {
    const Process& process = timeline.processes[compile.process];
    if (compile.cache == RuntimeCompile::Cache::miss && process.setting != nullptr) {
      std::ranges::copy(
          compile.spans,
          std::back_inserter(use_of(process, timeline.spans[compile.spans.back()]).nvrtc_spans));
    }
  }
  std::vector<CacheUse> list;
  list.reserve(uses.size());
  for (auto& [key, use] : uses) list.push_back(std::move(use));
  return list;
}

bool is_unwritable(const CacheUse& use) {
  if (use.state != nullptr && use.state->new_entries != 0) return false;
  const trace::Setting& setting = *use.process->setting;
  return setting.cache.empty() || setting.cache_errno != 0 ||
         (use.state != nullptr && use.state->disk_full);
}

bool is_too_small(const Timeline& timeline, const CacheUse& use) {
  const trace::CacheState& state = *use.state;
  const DriverSettings& settings = use.process->settings;
  // Entries may be missing for other reasons, so the limit must be within reach too.
  const bool limit_is_near = settings.is_cache_limit_lowered() ||
                             threshold::may_have_evicted(state.bytes, settings.cache_limit);
  const bool has_fewer_entries = !saw_cache_work(timeline, use.loads) &&
                                 state.new_entries < count_finished_images(timeline, use.loads);
  return state.has_index && !state.disk_full && limit_is_near &&
         (!state.missing.empty() || has_fewer_entries);
}

std::optional<FindingId> cause_of_miss(const Timeline& timeline, const CacheUse& use) {
  if (!use.process->settings.disable_cache.empty()) return FindingId::cache_disabled;
  if (is_unwritable(use)) return FindingId::cache_unwritable;
  if (use.state == nullptr) return std::nullopt;
  if (is_too_small(timeline, use)) return FindingId::cache_too_small;
  if (use.state->superseded != 0) return FindingId::cache_stale;
  if (use.state->new_entries != 0 && use.state->missing.empty()) return FindingId::cache_cold;
  return std::nullopt;
}

}  // namespace

Findings find_cache_misses(const Timeline& timeline, FindingId cause,
                           Finding (*describe)(const CacheUse&)) {
  Findings findings;
  for (const CacheUse& use : cache_uses(timeline)) {
    if (cause_of_miss(timeline, use) != cause) continue;
    Finding& finding = findings.emplace_back(describe(use));
    finding.id = cause;
    finding.kind = Finding::Kind::recurring;
    finding.is_owner_in_evidence = true;
    finding.spans = jit_spans_of(use.loads);
    std::ranges::copy(use.nvrtc_spans, std::back_inserter(finding.spans));
  }
  return findings;
}

}  // namespace jitprobe::analysis
