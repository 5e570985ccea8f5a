// Why the cache did not spare a compile. The driver's records cannot tell: it reports a store even
// when nothing is kept. So each cause needs evidence from the variables or the disk, and a compile
// with no such evidence gets no finding.
#include <set>
#include <tuple>

#include "cuda/variables/names.h"
#include "findings/advice/settings.h"
#include "findings/load_groups.h"
#include "findings/rules.h"
#include "support/error.h"
#include "support/text.h"

namespace jitprobe::analysis {
namespace {

// The compiles of all processes that share a cache and its settings.
struct CacheUse {
  const Process* process;
  const trace::CacheState* state;
  LoadGroup loads;
};

std::optional<Finding> find_disabled(const Timeline& /*timeline*/, const CacheUse& use) {
  const Text variable = use.process->settings.disable_cache;
  if (variable.empty()) return std::nullopt;
  return Finding{.id = "cache-disabled",
                 .owner = std::string(variable),
                 .title = "the cache is off, so every start pays this again",
                 .evidence = format("The process saw {}.", assignment_seen(*use.process, variable)),
                 .fix = advise_unset(variable)};
}

std::optional<Finding> find_unwritable(const Timeline& /*timeline*/, const CacheUse& use) {
  if (use.state != nullptr && use.state->new_entries != 0) return std::nullopt;
  const trace::Setting& setting = *use.process->setting;
  Finding finding{.id = "cache-unwritable",
                  .owner = std::string(setting.cache),
                  .title = "the cache cannot be written, so every start pays this again",
                  .fix = advise_other_cache()};
  if (setting.cache.empty()) {
    const bool chosen = find_value(setting.variables, variable::cache_path).has_value();
    finding.owner = chosen ? variable::cache_path : variable::home;
    finding.evidence = format("The driver needs an absolute path, and the process saw {}.",
                              find_value(setting.variables, finding.owner)
                                  ? assignment_seen(*use.process, finding.owner)
                                  : "no HOME");
  } else if (setting.cache_errno != 0) {
    finding.evidence =
        format("The cache is {}, and {} gave the process: {}.", setting.cache,
               setting.cache_obstacle == setting.cache ? "it" : setting.cache_obstacle,
               describe_errno(setting.cache_errno));
  } else if (use.state != nullptr && use.state->disk_full) {
    finding.evidence = format("The disk that holds {} is full.", setting.cache);
  } else {
    return std::nullopt;
  }
  return finding;
}

size_t count_finished_images(const Timeline& timeline, const LoadGroup& loads) {
  std::set<std::pair<Text, uint64_t>> images;
  for (const Load* load : loads) {
    const Span& span = timeline.spans[load->span];
    if (!span.unfinished) images.emplace(load->owner, span.record->address);
  }
  return images.size();
}

bool saw_cache_work(const Timeline& timeline, const LoadGroup& loads) {
  return std::ranges::any_of(jit_spans_of(loads), [&](size_t index) {
    return is_cache_activity(timeline.spans[index].activity);
  });
}

std::optional<Finding> find_too_small(const Timeline& timeline, const CacheUse& use) {
  if (use.state == nullptr || !use.state->has_index || use.state->disk_full) return std::nullopt;
  const trace::CacheState& state = *use.state;
  const uint64_t limit = use.process->settings.cache_limit;
  // Entries may be missing for other reasons, so the limit must be within reach too.
  const bool limit_is_near = limit < default_cache_limit || state.bytes > limit / 2;
  const bool observed = !state.missing.empty();
  const bool inferred = !saw_cache_work(timeline, use.loads) &&
                        state.new_entries < count_finished_images(timeline, use.loads);
  if (!limit_is_near || (!observed && !inferred)) return std::nullopt;

  const bool is_set =
      find_value(use.process->setting->variables, variable::cache_max_size).has_value();
  return Finding{
      .id = "cache-too-small",
      .owner = std::string(state.path),
      .title = "the cache is too small, so every start compiles again",
      .evidence = format(
          "Its limit is {}{}. The driver compiled {}, and {} kept {} of this run.",
          human_size(limit),
          is_set ? format(" ({})", assignment_seen(*use.process, variable::cache_max_size)) : "",
          counted(use.loads.size(), "module"), state.path,
          counted(state.new_entries, "entry", "entries")),
      .fix = advise_larger_cache(limit),
      .observed = observed};
}

std::optional<Finding> find_stale(const Timeline& /*timeline*/, const CacheUse& use) {
  if (use.state == nullptr || use.state->superseded == 0) return std::nullopt;
  return Finding{
      .id = "cache-stale",
      .owner = std::string(use.state->path),
      .title = "the cache has this code only from another driver",
      .evidence =
          format("{} held the same PTX in {}, compiled by the driver built {}.", use.state->path,
                 counted(use.state->superseded, "entry", "entries"), use.state->superseded_build),
      .fix = {"run it again: this driver's entries are there now. After each driver update, "
              "jitprobe warm fills the cache before the first start."}};
}

std::optional<Finding> find_cold(const Timeline& /*timeline*/, const CacheUse& use) {
  if (use.state == nullptr || use.state->new_entries == 0 || !use.state->missing.empty())
    return std::nullopt;
  const trace::CacheState& state = *use.state;
  const uint64_t limit = use.process->settings.cache_limit;
  const bool nearly_full = state.entries > state.new_entries && state.bytes > limit / 10 * 9;
  return Finding{
      .id = "cache-cold",
      .owner = std::string(state.path),
      .title = "the cache did not have this code yet",
      .evidence = format(
          "This run added {} ({}) to {}.{}", counted(state.new_entries, "entry", "entries"),
          human_size(state.new_bytes), state.path,
          nearly_full ? format(" It is near its limit of {}, so other programs may push them out.",
                               human_size(limit))
                      : ""),
      .fix = {"run it again with the same cache. After a new build, GPU model or driver, jitprobe "
              "warm fills the cache on all cores."}};
}

std::vector<CacheUse> cache_uses(const Timeline& timeline) {
  const auto& states = timeline.cache_states;
  std::map<std::tuple<Text, Text, uint64_t, int>, CacheUse> uses;
  for (const Load& load : timeline.loads) {
    const Process& process = timeline.processes[load.process];
    // Forced JIT never reads the cache, whatever its state.
    if (load.jit != Load::Jit::compiled || process.setting == nullptr ||
        !process.settings.force_jit.empty())
      continue;
    const Text folder = process.setting->cache;
    const auto state = states.find(folder);
    const auto key = std::tuple(folder, process.settings.disable_cache,
                                process.settings.cache_limit, process.setting->cache_errno);
    CacheUse& use = uses.try_emplace(key, CacheUse{&process, nullptr, {}}).first->second;
    use.loads.push_back(&load);
    // A compile that was cut off had nothing to store, so the disk says nothing about it.
    if (state != states.end() && !timeline.spans[load.span].unfinished) use.state = state->second;
  }
  std::vector<CacheUse> list;
  list.reserve(uses.size());
  for (auto& [key, use] : uses) list.push_back(std::move(use));
  return list;
}

}  // namespace

Findings find_cache_trouble(const Timeline& timeline) {
  Findings findings;
  for (const CacheUse& use : cache_uses(timeline)) {
    for (const auto find :
         {find_disabled, find_unwritable, find_too_small, find_stale, find_cold}) {
      std::optional<Finding> finding = find(timeline, use);
      if (!finding) continue;
      finding->kind = Finding::Kind::recurring;
      finding->spans = jit_spans_of(use.loads);
      findings.push_back(std::move(*finding));
      break;
    }
  }
  return findings;
}

}  // namespace jitprobe::analysis
