#include "findings/advice/build_flags.h"

#include "cuda/arch/gpus.h"
#include "cuda/arch/names.h"
#include "findings/advice/rebuild.h"
#include "support/text.h"

namespace jitprobe::analysis {

BuildFlags build_flags(const std::vector<cuda::Arch>& gpus, bool with_ptx) {
  std::vector<std::string> cmake;
  std::vector<std::string> visual_studio;
  std::vector<std::string> torch;
  std::string nvcc = gencode_flags(gpus);
  for (const cuda::Arch gpu : gpus) {
    const bool has_ptx = with_ptx && gpu == gpus.back();
    const std::string name = cuda::to_string(gpu);
    cmake.push_back(format("{}{}", name, has_ptx ? "" : "-real"));
    torch.push_back(format("{}.{}{}", gpu.major_version(),
                           after(name, std::to_string(gpu.major_version()).size()),
                           has_ptx ? "+PTX" : ""));
    visual_studio.push_back(format("compute_{0},sm_{0}", name));
    if (!has_ptx) continue;
    visual_studio.push_back(format("compute_{0},compute_{0}", gpu.number));
    nvcc += format(" -gencode arch=compute_{0},code=compute_{0}", gpu.number);
  }
  return {nvcc, join(cmake, ";"), join(visual_studio, ";"), join(torch, ";")};
}

std::vector<cuda::Arch> minimal_targets(const std::vector<cuda::Arch>& gpus) {
  std::vector<cuda::Arch> targets;
  for (const cuda::Arch gpu : gpus) {
    const auto serves = [gpu](cuda::Arch target) {
      return !cuda::is_tegra(target) && cuda::runs_on(target, gpu);
    };
    if (cuda::is_tegra(gpu) || std::ranges::none_of(targets, serves)) targets.push_back(gpu);
  }
  return targets;
}

}  // namespace jitprobe::analysis
