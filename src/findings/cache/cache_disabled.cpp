#include "findings/advice/settings.h"
#include "findings/cache/misses.h"
#include "findings/catalogue.h"
#include "support/text.h"

namespace jitprobe::analysis {
namespace {

Finding describe_disabled_cache(const CacheUse& use) {
  const Text variable = use.process->settings.disable_cache;
  return {.owner = std::string(variable),
          .title = "the cache is off, so every start pays this again",
          .evidence = format("The process saw {}.", assignment_seen(*use.process, variable)),
          .fix = advise_unset(variable)};
}

Findings find_cache_disabled(const Timeline& timeline) {
  return find_cache_misses(timeline, FindingId::cache_disabled, describe_disabled_cache);
}

}  // namespace

const FindingType catalogue::cache_disabled{
    .name = "cache-disabled",
    .meaning = "CUDA_CACHE_DISABLE is on, so every start compiles again.",
    .advice = "Unset it.",
    .rule = find_cache_disabled,
    .also_reported_by = {.doctor = true},
    .is_about_cache = true};

}  // namespace jitprobe::analysis
