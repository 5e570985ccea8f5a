#include "cuda/variables/names.h"
#include "findings/advice/settings.h"
#include "findings/cache/misses.h"
#include "findings/catalogue.h"
#include "support/error.h"
#include "support/text.h"

namespace jitprobe::analysis {
namespace {

Finding describe_unwritable_cache(const CacheUse& use) {
  const trace::Setting& setting = *use.process->setting;
  Finding finding{.owner = std::string(setting.cache),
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
  } else {
    finding.evidence = format("The disk that holds {} is full.", setting.cache);
  }
  return finding;
}

Findings find_cache_unwritable(const Timeline& timeline) {
  return find_cache_misses(timeline, FindingId::cache_unwritable, describe_unwritable_cache);
}

}  // namespace

const FindingType catalogue::cache_unwritable{
    .name = "cache-unwritable",
    .meaning =
        "The process has no cache folder, no right to write to it, or a full disk. A cache whose "
        "index is read-only gives no hits either.",
    .advice = "Point CUDA_CACHE_PATH at an absolute path that this user can write to.",
    .rule = find_cache_unwritable,
    .also_reported_by = {.doctor = true},
    .is_about_cache = true};

}  // namespace jitprobe::analysis
