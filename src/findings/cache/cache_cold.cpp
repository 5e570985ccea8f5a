#include "findings/cache/misses.h"
#include "findings/catalogue.h"
#include "support/text.h"
#include "trace/thresholds.h"

namespace jitprobe::analysis {
namespace {

Finding describe_cold_cache(const CacheUse& use) {
  const trace::CacheState& state = *use.state;
  const uint64_t limit = use.process->settings.cache_limit;
  const bool nearly_full =
      state.entries > state.new_entries && threshold::is_nearly_full(state.bytes, limit);
  return {
      .owner = std::string(state.path),
      .title = "the driver's cache did not have this code yet",
      .evidence = format(
          "This run added {} ({}) to {}.{}", counted(state.new_entries, "entry", "entries"),
          human_size(state.new_bytes), state.path,
          nearly_full ? format(" It is near its limit of {}, so other programs may push them out.",
                               human_size(limit))
                      : ""),
      .fix = {users_shell == Shell::powershell
                  ? "run it again with the same cache."  // Windows has no warm.
              : use.nvrtc_spans.empty()
                  ? "run it again with the same cache. After a new build, GPU model or driver, "
                    "jitprobe warm fills the cache on all cores."
                  : "keep that folder, which holds what the compiler NVRTC made. To a new machine "
                    "or a new container, bring it along."}};
}

Findings find_cache_cold(const Timeline& timeline) {
  return find_cache_misses(timeline, FindingId::cache_cold, describe_cold_cache);
}

}  // namespace

const FindingType catalogue::cache_cold{
    .name = "cache-cold",
    .meaning =
        "The driver or NVRTC compiled code and stored it in the driver's cache: this was the first "
        "start with this code, GPU model and cache.",
    .advice = "The next start is fast if it finds the same cache.",
    .rule = find_cache_cold,
    .is_about_cache = true};

}  // namespace jitprobe::analysis
