#include "findings/advice/build_flags.h"

#include "cuda/arch/gpus.h"
#include "cuda/image/names.h"
#include "cuda/image/selection.h"
#include "findings/advice/rebuild.h"
#include "support/text.h"

namespace jitprobe::analysis {

BuildFlags build_flags(const std::vector<image::Arch>& gpus, bool with_ptx) {
  std::vector<std::string> cmake;
  std::vector<std::string> visual_studio;
  std::vector<std::string> torch;
  std::string nvcc = gencode_flags(gpus);
  for (const image::Arch gpu : gpus) {
    const bool has_ptx = with_ptx && gpu == gpus.back();
    const std::string name = image::to_string(gpu);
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

std::vector<image::Arch> minimal_targets(const std::vector<image::Arch>& gpus) {
  std::vector<image::Arch> targets;
  for (const image::Arch gpu : gpus) {
    const auto serves = [gpu](image::Arch target) {
      return !image::is_tegra(target) && image::fits({image::CodeKind::cubin, target}, gpu);
    };
    if (image::is_tegra(gpu) || std::ranges::none_of(targets, serves)) targets.push_back(gpu);
  }
  return targets;
}

}  // namespace jitprobe::analysis
