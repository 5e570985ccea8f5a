#include "findings/cache/misses.h"
#include "findings/catalogue.h"
#include "support/text.h"

namespace jitprobe::analysis {
namespace {

Finding describe_stale_cache(const CacheUse& use) {
  return {.owner = std::string(use.state->path),
          .title = "the cache has this code only from another driver",
          .evidence = format("{} held the same PTX in {}, compiled by the driver built {}.",
                             use.state->path, counted(use.state->superseded, "entry", "entries"),
                             use.state->superseded_build),
          .fix = {format("run it again: this driver's entries are there now.{}",
                         users_shell == Shell::powershell
                             ? ""
                             : " After each driver update, jitprobe warm fills the cache before "
                               "the first start.")}};
}

Findings find_cache_stale(const Timeline& timeline) {
  return find_cache_misses(timeline, FindingId::cache_stale, describe_stale_cache);
}

}  // namespace

const FindingType catalogue::cache_stale{
    .name = "cache-stale",
    .meaning =
        "The cache held the same PTX, but compiled by another build of the driver, whose entries "
        "this one does not use.",
    .advice = "The next start is fast. Run jitprobe warm after each driver update.",
    .rule = find_cache_stale,
    .is_about_cache = true};

}  // namespace jitprobe::analysis
