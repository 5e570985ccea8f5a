#include "cuda/arch/toolkits.h"

#include "cuda/arch/gpu_table.h"
#include "cuda/arch/gpus.h"
#include "cuda/arch/releases.h"

namespace jitprobe::cuda {

std::optional<int> first_toolkit_for(Arch target) {
  constexpr int first_with_specific = 12000;
  constexpr int first_with_family = 12090;
  const KnownGpu* known = find_known_gpu(target);
  if (known == nullptr) return std::nullopt;
  if (target.suffix == Arch::Suffix::none) return known->first_toolkit;
  return std::max(known->first_toolkit,
                  target.suffix == Arch::Suffix::family ? first_with_family : first_with_specific);
}

std::optional<int> toolkit_that_dropped(Arch target) {
  const KnownGpu* known = find_known_gpu(target);
  return known == nullptr ? std::nullopt : known->dropped_by_toolkit;
}

std::optional<Arch> best_target(std::optional<int> toolkit, Arch gpu) {
  std::optional<Arch> best;
  for (const KnownGpu& each : known_gpus()) {
    const Arch target{each.number, gpu.suffix};
    const bool is_built = first_toolkit_for(target) <= toolkit &&
                          (!each.dropped_by_toolkit || toolkit < each.dropped_by_toolkit);
    const bool runs =
        each.number == gpu.number || (!is_tegra(gpu) && !is_tegra(target) && runs_on(target, gpu));
    if (is_built && runs) best = target;
  }
  return best;
}

std::optional<int> toolkit_of_ptx(PtxVersion version) {
  // The releases' table begins with CUDA 11.
  constexpr PtxVersion cuda_10{6, 3};
  if (version.major_version == cuda_10.major_version && version >= cuda_10)
    return 10000 + (version.minor_version - cuda_10.minor_version) * 10;
  const auto release = release_of_ptx(version);
  return release ? std::optional(release->cuda_version) : std::nullopt;
}

}  // namespace jitprobe::cuda
