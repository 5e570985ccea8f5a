#include "cuda/image/selection.h"

namespace jitprobe::image {

bool fits(const Entry& entry, Arch gpu) {
  if (entry.kind == CodeKind::cubin) return runs_on(entry.arch, gpu);
  if (entry.kind != CodeKind::ptx) return false;
  // Plain PTX compiles for every later GPU. With a suffix, it is bound as machine code is.
  return entry.arch.suffix == Arch::Suffix::none ? entry.arch.number <= gpu.number
                                                 : runs_on(entry.arch, gpu);
}

Selection select_entry(std::span<const Entry> entries, const Host& host) {
  std::optional<size_t> cubin;
  std::optional<size_t> ptx;
  for (size_t i = 0; i < entries.size(); ++i) {
    const Entry& entry = entries[i];
    if (!fits(entry, host.gpu)) continue;
    // Of equals the driver takes the first, and it prefers sm_90a to sm_90.
    if (entry.kind == CodeKind::cubin && (!cubin || entry.arch > entries[*cubin].arch)) cubin = i;
    if (entry.kind == CodeKind::ptx && (!ptx || entry.arch > entries[*ptx].arch)) ptx = i;
  }
  if (cubin && !host.force_jit) return {Verdict::native, cubin};
  if (!ptx) return {};
  if (host.disable_jit) return {Verdict::jit_disabled, ptx};
  const bool too_new = host.newest_ptx && entries[*ptx].ptx_version > *host.newest_ptx;
  return {too_new ? Verdict::ptx_too_new : Verdict::jit, ptx};
}

std::vector<bool> entries_kept_for(std::span<const Entry> entries, std::span<const Arch> gpus) {
  std::vector<bool> kept(entries.size());
  for (const Arch gpu : gpus) {
    if (const auto picked = select_entry(entries, {gpu}).entry) kept[*picked] = true;
    for (size_t i = 0; i < entries.size(); ++i) {
      if (entries[i].kind == CodeKind::other ||
          (entries[i].kind == CodeKind::lto_ir && fits({CodeKind::ptx, entries[i].arch}, gpu)))
        kept[i] = true;
    }
  }
  return kept;
}

bool needs_link_inputs(std::span<const Entry> linked, const Host& host) {
  return !select_entry(linked, host).entry;
}

Verdict judge_image(std::span<const Entry> entries, std::span<const Entries> link_inputs,
                    const Host& host) {
  if (link_inputs.empty() || !needs_link_inputs(entries, host))
    return select_entry(entries, host).verdict;
  Verdict worst = Verdict::native;
  for (const Entries& input : link_inputs)
    worst = worse_of(worst, select_entry(input, host).verdict);
  return worst;
}

Verdict worse_of(Verdict a, Verdict b) {
  for (const Verdict verdict :
       {Verdict::no_image, Verdict::ptx_too_new, Verdict::jit_disabled, Verdict::jit}) {
    if (a == verdict || b == verdict) return verdict;
  }
  return Verdict::native;
}

}  // namespace jitprobe::image
