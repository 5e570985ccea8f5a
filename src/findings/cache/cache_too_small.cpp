#include "cuda/variables/names.h"
#include "findings/advice/settings.h"
#include "findings/cache/misses.h"
#include "findings/catalogue.h"
#include "support/text.h"

namespace jitprobe::analysis {
namespace {

Finding describe_too_small_cache(const CacheUse& use) {
  const trace::CacheState& state = *use.state;
  const uint64_t limit = use.process->settings.cache_limit;

  const bool is_set =
      find_value(use.process->setting->variables, variable::cache_max_size).has_value();
  return {
      .owner = std::string(state.path),
      .title = "the cache is too small, so every start compiles again",
      .evidence = format(
          "Its limit is {}{}. The driver compiled {}, and {} kept {} of this run.",
          human_size(limit),
          is_set ? format(" ({})", assignment_seen(*use.process, variable::cache_max_size)) : "",
          use.loads.empty() ? "for NVRTC" : counted(use.loads.size(), "module"), state.path,
          counted(state.new_entries, "entry", "entries")),
      .fix = advise_larger_cache(limit),
      .observed = !state.missing.empty()};
}

Findings find_cache_too_small(const Timeline& timeline) {
  return find_cache_misses(timeline, FindingId::cache_too_small, describe_too_small_cache);
}

}  // namespace

const FindingType catalogue::cache_too_small{
    .name = "cache-too-small",
    .meaning =
        "The driver stored entries that were gone afterwards, because the cache's limit is too low "
        "for them.",
    .advice = "Raise CUDA_CACHE_MAXSIZE, in bytes, up to 4294967296.",
    .rule = find_cache_too_small,
    .also_reported_by = {.doctor = true},
    .is_about_cache = true};

}  // namespace jitprobe::analysis
