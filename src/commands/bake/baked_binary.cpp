#include "commands/bake/baked_binary.h"

#include <set>

#include "cuda/arch/names.h"
#include "cuda/image/prediction.h"
#include "cuda/image/ptx_text.h"
#include "os/files.h"
#include "support/text.h"

namespace jitprobe::commands::bake {
namespace {

using cuda::Arch;
using image::Module;

// False if the file has code, but runs on none of the GPUs, so that pruning would only ruin it.
bool check_gpus(const Binary& binary, const Request& request, Inputs& inputs) {
  image::Predictor predictor(binary.modules, false);
  std::vector<Arch> unserved;
  for (const Arch gpu : request.gpus) {
    image::Prediction prediction = predictor.predict({gpu});
    const image::AffectedModules& failing = prediction.affected[image::Verdict::no_image];
    if (failing.modules.empty()) continue;
    const auto runs = [&](const Module& module) {
      const image::StoredEntry* picked = picked_entry(module.container, {gpu});
      return picked != nullptr && read_content(*picked).has_code;
    };
    if (std::ranges::none_of(binary.modules, runs)) {
      unserved.push_back(gpu);
    } else {
      inputs.notes.push_back(format("{} has no code for {} in {}, and no PTX to make it from.",
                                    binary.name, cuda::sm_name(gpu),
                                    counted(failing.modules.size(), "container")));
    }
  }
  if (!unserved.empty()) {
    inputs.left.push_back(
        {binary.name,
         format("it has no machine code for {}, and no PTX to make it from; only a rebuild helps",
                cuda::gpu_names(unserved))});
  }
  return unserved.size() < request.gpus.size();
}

}  // namespace

BakedFile write_baked_binary(const Binary& binary, const Steps& steps, const Request& request,
                             const std::string& path, Inputs& inputs) {
  BakedFile baked{.name = binary.name,
                  .bytes_before = binary.bytes().size(),
                  .bytes_after = binary.bytes().size()};
  if (!check_gpus(binary, request, inputs)) return baked;
  std::vector<const Step*> own;
  for (const Step& step : steps) {
    if (step.binary == &binary) own.push_back(&step);
  }
  rewrite::Replacements replacements = new_containers(binary, request, own);
  const rewrite::Pieces content = replacements.empty()
                                      ? rewrite::Pieces()
                                      : rewrite::rewrite_file(binary.bytes(), replacements);
  std::set<size_t> pinned;
  std::set<Arch> ptx_targets;
  for (const Step* step : own) {
    if (!replacements.has(binary.modules[step->module])) {
      if (step->purpose != Step::Purpose::avoids_finalising) pinned.insert(step->module);
      continue;
    }
    if (step->purpose == Step::Purpose::keeps_source) baked.extra_targets.insert(step->target);
    if (step->ptx == nullptr) continue;
    ++baked.modules_compiled;
    if (step->ptx->entry.arch.number < step->target.number)
      ptx_targets.insert(step->ptx->entry.arch);
  }
  if (!pinned.empty()) {
    inputs.left.push_back(
        {binary.name,
         format("the machine code for {} does not fit where the program's own pointers expect it, "
                "so the driver still compiles it. jitprobe warm can do that ahead of time",
                counted(pinned.size(), "container"))});
  }
  if (replacements.empty()) {
    if (binary.modules.empty() && !request.drops_ptx &&
        image::holds_ptx_string(binary.bytes().text()))
      inputs.left.push_back(
          {binary.name, "its PTX is a string outside any fat binary, which cannot be baked"});
    return baked;
  }
  os::write_new_file(path, content.views());
  rewrite::check_rewritten(image::Bytes(os::MappedFile(path).content()), binary.modules,
                           replacements);
  baked.has_changed = true;
  baked.bytes_after = content.size();
  baked.ptx_targets.assign(ptx_targets.begin(), ptx_targets.end());
  baked.losses = find_losses(binary, own, replacements);
  return baked;
}

}  // namespace jitprobe::commands::bake
