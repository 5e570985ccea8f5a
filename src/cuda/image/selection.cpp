#include "cuda/image/selection.h"

namespace jitprobe::image {
namespace {

// Of equals the driver takes the first, and it prefers sm_90a to sm_90.
std::optional<size_t> best_of_kind(std::span<const Entry> entries, CodeKind kind, Arch gpu) {
  std::optional<size_t> best;
  for (size_t i = 0; i < entries.size(); ++i) {
    const Entry& entry = entries[i];
    if (entry.kind == kind && fits(entry, gpu) && (!best || entry.arch > entries[*best].arch))
      best = i;
  }
  return best;
}

}  // namespace

bool holds(std::span<const Entry> entries, CodeKind kind) {
  return std::ranges::count(entries, kind, &Entry::kind) != 0;
}

bool fits(const Entry& entry, Arch gpu) {
  if (entry.kind == CodeKind::cubin) return runs_on(entry.arch, gpu);
  if (entry.kind != CodeKind::ptx && entry.kind != CodeKind::tile_ir) return false;
  // Either compiles for every later GPU. With a suffix, it is bound as machine code is.
  return entry.arch.suffix == Arch::Suffix::none ? entry.arch.number <= gpu.number
                                                 : runs_on(entry.arch, gpu);
}

bool needs_finalising(const Entry& entry, Arch gpu) {
  constexpr int first_finalised = 100;
  return entry.kind == CodeKind::cubin && entry.arch.number >= first_finalised &&
         under_current_name(entry.arch).number != under_current_name(gpu).number;
}

EntryChoice select_entry(std::span<const Entry> entries, const Host& host) {
  const auto cubin = best_of_kind(entries, CodeKind::cubin, host.gpu);
  const auto ptx = best_of_kind(entries, CodeKind::ptx, host.gpu);
  const auto tile_ir = best_of_kind(entries, CodeKind::tile_ir, host.gpu);
  // What the PTX variables do to Tile code is unknown, so no failure is predicted from them.
  if (tile_ir && (host.force_tile_jit || (!cubin && !ptx)))
    return {host.disable_tile_jit ? Verdict::jit_disabled : Verdict::jit, tile_ir};
  if (cubin && (!host.force_jit || (tile_ir && !ptx))) return {Verdict::native, cubin};
  if (!ptx) return {};
  if (host.disable_jit) return {Verdict::jit_disabled, ptx};
  const bool too_new = host.newest_ptx && entries[*ptx].ptx_version > *host.newest_ptx;
  return {too_new ? Verdict::ptx_too_new : Verdict::jit, ptx};
}

std::vector<bool> entries_kept_for(std::span<const Entry> entries, std::span<const Arch> gpus) {
  std::vector<bool> kept(entries.size(), holds(entries, CodeKind::tile_ir));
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
    worst = std::max(worst, select_entry(input, host).verdict);
  return worst;
}

}  // namespace jitprobe::image
