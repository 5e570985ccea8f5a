#include "findings/cache/cache_ephemeral.h"

#include "cuda/variables/names.h"
#include "findings/advice/settings.h"
#include "findings/catalogue.h"
#include "support/text.h"
#include "timeline/timeline.h"

namespace jitprobe::analysis {
namespace {

// Forced JIT would compile again with any cache.
std::vector<size_t> compiles_stored_in(const Timeline& timeline, Text folder) {
  std::vector<size_t> compiles;
  for (size_t index = 0; index < timeline.spans.size(); ++index) {
    const Span& span = timeline.spans[index];
    const Process& process = timeline.processes[span.process];
    if (process.setting == nullptr || process.setting->cache != folder) continue;
    if (span.kind == SpanKind::jit_compile && process.settings.force_jit.empty())
      compiles.push_back(index);
    if (span.kind == SpanKind::cache_store && span.parent &&
        timeline.spans[*span.parent].kind == SpanKind::runtime_compile)
      compiles.push_back(*span.parent);
  }
  return compiles;
}

Findings find_cache_ephemeral(const Timeline& timeline) {
  Findings findings;
  for (const auto& [folder, state] : timeline.cache_states) {
    const bool was_wiped = is_wiped(timeline, state->ephemeral_storage) && !state->missing.empty();
    if (state->ephemeral_storage.empty() || (state->new_entries == 0 && !was_wiped)) continue;
    Finding finding = ephemeral_cache_finding(folder, state->ephemeral_storage);
    if (timeline.container != nullptr) {
      finding.fix = {"keep it on a volume, so that only the first container compiles:"};
      add_lasting_folder(finding.fix, variable::cache_path, "cuda");
      finding.fix.variables.clear();  // A plan tries all caches together.
    }
    finding.spans = compiles_stored_in(timeline, folder);
    if (!finding.spans.empty()) findings.push_back(std::move(finding));
  }
  return findings;
}

}  // namespace

Finding ephemeral_cache_finding(std::string_view folder, std::string_view storage) {
  const bool in_memory = storage == "memory";
  return {.id = FindingId::cache_ephemeral,
          .kind = Finding::Kind::recurring,
          .owner = std::string(folder),
          .title = in_memory ? "the cache lies in memory, so it will not last"
                             : "the cache dies with this container",
          .evidence = format("{} is {}.", folder,
                             in_memory ? "on tmpfs, and ends with the container or the next reboot"
                                       : "in the container's own layer, and not on a volume"),
          .fix = {format("point {} at a disk or volume that lasts, or ship a filled cache in the "
                         "image (jitprobe warm --cache).",
                         variable::cache_path)},
          .observed = false,
          .is_owner_in_evidence = true};
}

const FindingType catalogue::cache_ephemeral{
    .name = "cache-ephemeral",
    .meaning =
        "The cache lies on tmpfs or in a container's own layer, so the next container or boot "
        "compiles again.",
    .advice =
        "Put CUDA_CACHE_PATH on a volume, or ship a cache that jitprobe warm --cache has filled.",
    .rule = find_cache_ephemeral,
    .also_reported_by = {.doctor = true},
    .is_about_cache = true};

}  // namespace jitprobe::analysis
