#include "commands/bake/baked_binary.h"

#include <set>

#include "cuda/arch/gpus.h"
#include "cuda/arch/names.h"
#include "cuda/image/prediction.h"
#include "cuda/image/ptx_text.h"
#include "os/files.h"
#include "support/error.h"
#include "support/text.h"

namespace jitprobe::commands::bake {
namespace {

using cuda::Arch;
using image::Module;

bool has_entry_for(const image::Entries& entries, Arch gpu) {
  return image::select_entry(entries, {gpu}).entry.has_value();
}

// Notes each GPU for which some container had code before, and has none now.
void find_lost_gpus(const Binary& binary, const rewrite::Replacements& replacements,
                    BakedFile& baked) {
  const std::vector<Arch> current = cuda::current_gpus();
  std::set<Arch> gpus(current.begin(), current.end());
  gpus.insert(image::future_gpu);
  std::set<std::pair<image::Entries, image::Entries>> changes;
  for (const Module& module : binary.modules) {
    const auto& entries = module.container.entries;
    if (!replacements.has(module) || entries.empty()) continue;
    if (module.is_device_link && !read_content(entries.front()).has_code) continue;
    changes.emplace(entries_of(module.container), replacements.entries_of(module));
    for (const image::StoredEntry& stored : entries) gpus.insert({stored.entry.arch.number});
  }
  for (const Arch gpu : gpus) {
    const bool is_lost = std::ranges::any_of(changes, [gpu](const auto& change) {
      return has_entry_for(change.first, gpu) && !has_entry_for(change.second, gpu);
    });
    if (is_lost && gpu == image::future_gpu) baked.loses_future_gpus = true;
    if (is_lost && gpu != image::future_gpu) baked.lost_gpus.push_back(gpu);
  }
}

// False if the file has code, but runs on none of the GPUs, so that pruning would only ruin it.
bool check_gpus(const Binary& binary, const Request& request, Inputs& inputs) {
  image::Predictor predictor(binary.modules, false);
  std::vector<Arch> unserved;
  for (const Arch gpu : request.gpus) {
    image::Prediction prediction = predictor.predict({gpu});
    const image::AffectedModules& failing = prediction.affected[image::Verdict::no_image];
    if (failing.modules.empty()) continue;
    const auto runs = [&](const Module& module) {
      const auto picked = image::select_entry(entries_of(module.container), {gpu}).entry;
      return picked && read_content(module.container.entries[*picked]).has_code;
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
      pinned.insert(step->module);
    } else if (step->ptx != nullptr) {
      ++baked.modules_compiled;
      if (step->ptx->entry.arch.number < step->target.number)
        ptx_targets.insert(step->ptx->entry.arch);
    }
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
  find_lost_gpus(binary, replacements, baked);
  return baked;
}

}  // namespace jitprobe::commands::bake
