#include "cuda/arch/toolkits.h"

#include <set>

#include "cuda/arch/gpus.h"
#include "cuda/arch/releases.h"
#include "cuda/image/content.h"

namespace jitprobe::image {
namespace {

struct Target {
  int arch;
  int first_toolkit;
  int dropped_by = 0;
};

constexpr auto targets = std::to_array<Target>({
    {35, 5000, 12000}, {37, 7000, 12000}, {50, 6000, 13000}, {52, 7000, 13000},   {53, 7000, 13000},
    {60, 8000, 13000}, {61, 8000, 13000}, {62, 8000, 13000}, {70, 9000, 13000},   {72, 9010, 13000},
    {75, 10000},       {80, 11000},       {86, 11010},       {87, 11040},         {88, 13000},
    {89, 11080},       {90, 11080},       {100, 12080},      {101, 12080, 13000}, {103, 12090},
    {110, 13000},      {120, 12080},      {121, 12090},
});

const Target* find_target(Arch arch) {
  const auto* found = std::ranges::find(targets, arch.number, &Target::arch);
  return found == targets.end() ? nullptr : found;
}

}  // namespace

std::optional<int> first_toolkit_for(Arch target) {
  constexpr int first_with_specific = 12000;
  constexpr int first_with_family = 12090;
  const Target* known = find_target(target);
  if (known == nullptr) return std::nullopt;
  if (target.suffix == Arch::Suffix::none) return known->first_toolkit;
  return std::max(known->first_toolkit,
                  target.suffix == Arch::Suffix::family ? first_with_family : first_with_specific);
}

std::optional<int> toolkit_that_dropped(Arch target) {
  const Target* known = find_target(target);
  return known == nullptr || known->dropped_by == 0 ? std::nullopt
                                                    : std::optional(known->dropped_by);
}

std::optional<Arch> best_target(int toolkit, Arch gpu) {
  std::optional<Arch> best;
  for (const Target& each : targets) {
    const Arch target{each.arch, gpu.suffix};
    const bool is_built =
        first_toolkit_for(target) <= toolkit && (each.dropped_by == 0 || toolkit < each.dropped_by);
    const bool runs = each.arch == gpu.number || (!is_tegra(gpu) && !is_tegra(target) &&
                                                  fits({CodeKind::cubin, target}, {gpu.number}));
    if (is_built && runs) best = target;
  }
  return best;
}

int toolkit_of_ptx(PtxVersion version) {
  // The releases' table begins with CUDA 11.
  constexpr PtxVersion cuda_10{6, 3};
  if (version.major_version == cuda_10.major_version && version >= cuda_10)
    return 10000 + (version.minor_version - cuda_10.minor_version) * 10;
  const auto release = release_of_ptx(version);
  return release ? release->cuda_version : 0;
}

int newest_toolkit_of(const Modules& modules) {
  int newest = 0;
  // Unpacking is slow, and modules with the same entries were almost always built together.
  std::set<Entries> seen;
  for (const Module& module : modules) {
    if (!seen.insert(entries_of(module.container)).second) continue;
    const StoredEntry* cubin = nullptr;
    int from_ptx = 0;
    for (const StoredEntry& stored : module.container.entries) {
      if (stored.entry.kind == CodeKind::ptx) from_ptx = toolkit_of_ptx(stored.entry.ptx_version);
      if (stored.entry.kind == CodeKind::cubin && stored.packing != Packing::unreadable)
        cubin = &stored;
    }
    const bool needs_cubin = from_ptx == 0 && cubin != nullptr;
    newest = std::max(newest, needs_cubin ? read_content(*cubin).toolkit : from_ptx);
  }
  return newest;
}

}  // namespace jitprobe::image
