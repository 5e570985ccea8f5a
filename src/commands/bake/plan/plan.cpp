#include "commands/bake/plan/plan.h"

#include <set>

#include "commands/bake/plan/choices.h"
#include "cuda/arch/names.h"
#include "cuda/image/linkage.h"
#include "cuda/image/prediction.h"
#include "support/error.h"
#include "support/text.h"

namespace jitprobe::commands::bake {
namespace {

using image::CodeKind;
using image::Module;
using image::StoredEntry;

std::vector<std::string> kernels_of(const Module& module) {
  for (const StoredEntry& stored : module.container.entries) {
    if (stored.packing != image::Packing::unreadable && stored.entry.kind != CodeKind::lto_ir)
      return read_content(stored).kernels;
  }
  return {};
}

// Which inputs a device link has is set up at run time, so it is known only if the file has one
// link. The stub that nvcc adds to every program does not count.
std::optional<size_t> find_only_link(const image::Modules& modules) {
  std::vector<size_t> with_code;
  std::vector<size_t> empty;  // As a link for PTX alone is, or its stub.
  for (size_t index = 0; index < modules.size(); ++index) {
    const auto& entries = modules[index].container.entries;
    if (!modules[index].is_device_link) continue;
    if (entries.empty()) empty.push_back(index);
    if (!entries.empty() && read_content(entries.front()).has_code) with_code.push_back(index);
  }
  if (with_code.empty() && empty.size() == 1) return empty.front();
  if (with_code.size() != 1) return std::nullopt;
  const std::vector<std::string> linked = kernels_of(modules[with_code.front()]);
  const auto may_be_anothers = [&linked](const Module& module) {
    const auto own = module.is_link_input() ? kernels_of(module) : std::vector<std::string>();
    return !own.empty() && std::ranges::find_first_of(own, linked) == own.end();
  };
  if (!empty.empty() && std::ranges::any_of(modules, may_be_anothers)) return std::nullopt;
  return with_code.front();
}

// The PTX that a cubin was compiled from, if its container has that too.
const StoredEntry* ptx_behind(const StoredEntry& cubin, const Module& module) {
  if (cubin.packing == image::Packing::unreadable) return nullptr;
  const cuda::Arch target{read_content(cubin).ptx_target, cubin.entry.arch.suffix};
  for (const StoredEntry& stored : module.container.entries) {
    if (stored.entry.kind == CodeKind::ptx && stored.entry.arch == target &&
        stored.packing != image::Packing::unreadable)
      return &stored;
  }
  return nullptr;
}

class Planner {
 public:
  Planner(const Binary& binary, const Request& request, Steps& steps, Inputs& inputs)
      : binary_(binary),
        modules_(binary.modules),
        request_(request),
        steps_(steps),
        inputs_(inputs),
        added_(modules_.size()) {
    // Pruning is meant to take the others' code away, and reports them.
    if (!request.prunes) protected_gpus_ = gpus_that_matter(modules_);
    protected_gpus_.insert(request.gpus.begin(), request.gpus.end());
  }

  void plan() {
    for (const cuda::Arch gpu : request_.gpus) plan_compiles(gpu);
    for (size_t index = 0; index < modules_.size(); ++index) keep_sources_of(index);
    plan_links();
    for (const cuda::Arch gpu : request_.gpus) plan_own_cubins(gpu);
  }

 private:
  std::optional<Choice> pick_now(size_t module, cuda::Arch gpu) const {
    return pick(choices_of(modules_[module], added_[module]), gpu);
  }

  void add(Step step) {
    const size_t module = step.module;
    added_[module].push_back(&steps_.emplace_back(std::move(step)));
  }

  Step compile_step(size_t module, cuda::Arch gpu, const StoredEntry& ptx) const {
    return {.binary = &binary_,
            .module = module,
            .target = {gpu.number, ptx.entry.arch.suffix},
            .ptx = &ptx,
            .is_relocatable = is_for_linking(modules_[module], ptx),
            .is_debug = ptx.is_debug};
  }

  // The driver links PTX or loads it, as the program asks. A cubin is made for one of the two.
  bool is_for_linking(const Module& module, const StoredEntry& ptx) const {
    if (image::lists_containers(module.section)) return module.is_link_input();
    const bool is_bare = ptx.header.size() == 0;
    if (is_bare && request_.ptx_use) return request_.ptx_use == image::PtxUse::link;
    std::string storage;
    for (const StoredEntry& stored : module.container.entries) {
      if (stored.entry.kind == CodeKind::cubin && stored.packing != image::Packing::unreadable)
        return image::parse_elf(unpack(stored, storage)).header.e_type == ET_REL;
    }
    const image::PtxUse use = image::use_of_ptx(unpack(ptx, storage).text());
    if (is_bare && use == image::PtxUse::either) {
      throw Error(
          format("{}: it can be loaded, and it also offers functions or variables to a linker. "
                 "Machine code serves only one of these: choose with --ptx-for load or --ptx-for "
                 "link",
                 binary_.name));
    }
    return use == image::PtxUse::link;
  }

  void plan_compiles(cuda::Arch gpu) {
    std::set<size_t> wanted;
    uint64_t tile_modules = 0;
    for (size_t index = 0; index < modules_.size(); ++index) {
      const StoredEntry* picked = picked_entry(modules_[index].container, {gpu});
      if (picked == nullptr || picked->entry.kind == CodeKind::cubin) continue;
      if (!has_kind(modules_[index], CodeKind::tile_ir)) {
        wanted.insert(index);
      } else if (may_have_code(*picked)) {
        ++tile_modules;
      }
    }
    if (tile_modules != 0) {
      inputs_.left.push_back(
          {binary_.name, format("{} with Tile IR will still need JIT on {}; only a rebuild helps",
                                counted(tile_modules, "container"), cuda::sm_name(gpu))});
    }
    if (!wanted.empty() && !request_.drops_ptx) leave_out_spare_ptx(gpu, wanted);
    for (const size_t index : wanted) {
      if (can_compile(modules_[index])) {
        add(compile_step(index, gpu, *picked_entry(modules_[index].container, {gpu})));
        continue;
      }
      inputs_.left.push_back(
          {binary_.name, format("a container that needs JIT on {} is obfuscated, or has entries "
                                "of an unknown kind",
                                cuda::sm_name(gpu))});
    }
  }

  // All of its PTX must be readable, since a cubin for one GPU may call for cubins for others.
  static bool can_compile(const Module& module) {
    return can_be_changed(module) &&
           std::ranges::none_of(module.container.entries, [](const StoredEntry& stored) {
             return stored.entry.kind == CodeKind::ptx &&
                    stored.packing == image::Packing::unreadable;
           });
  }

  // A program that picks among its containers itself may keep PTX for other GPUs in some.
  void leave_out_spare_ptx(cuda::Arch gpu, std::set<size_t>& wanted) const {
    const std::vector<size_t> needed = image::modules_needing_jit(modules_, false, {gpu}, false);
    const image::Predictor predictor(modules_, false);
    std::erase_if(wanted, [&](size_t index) {
      const Module& module = modules_[index];
      // A later link may use the inputs in an archive, even if a link within it does not.
      if (module.is_link_input())
        return module.member.empty() && !predictor.is_consulted(index, {gpu});
      return !module.registered && !std::ranges::binary_search(needed, index);
    });
  }

  // In rising order, since a cubin can shadow only later GPUs.
  void keep_sources_of(size_t module) {
    if (added_[module].empty()) return;
    for (const cuda::Arch gpu : protected_gpus_) {
      const StoredEntry* own = picked_entry(modules_[module].container, {gpu});
      if (own != nullptr && source_of(pick_now(module, gpu)) != Source{own})
        add_for_shadowed(compile_step(module, gpu, *own), own->entry.arch.number);
    }
  }

  // `oldest` is the first architecture that the step's source compiles for. It is the better target
  // if it leaves the GPUs below alone, since every ptxas that reads the source knows it.
  void add_for_shadowed(Step step, int oldest) {
    const cuda::Arch gpu{step.target.number};
    step.purpose = Step::Purpose::keeps_source;
    Step older = step;
    older.target.number = oldest;
    std::vector<const Step*> with_older = added_[step.module];
    with_older.push_back(&older);
    const Choices choices = choices_of(modules_[step.module], with_older);
    const bool serves = std::ranges::all_of(protected_gpus_, [&](cuda::Arch other) {
      const auto picked = pick(choices, other);
      const bool picks_it = picked && picked->step == &older;
      return other > gpu || picks_it == (other == gpu);
    });
    add(serves ? std::move(older) : std::move(step));
  }

  // Nothing if an input has no machine code for the GPU.
  std::optional<Step> link_step(size_t link, cuda::Arch gpu) const {
    Step step{.binary = &binary_, .module = link, .target = gpu};
    for (size_t index = 0; index < modules_.size(); ++index) {
      if (!modules_[index].is_link_input() || modules_[index].container.entries.empty()) continue;
      const auto picked = pick_now(index, gpu);
      if (!picked || picked->entry.kind != CodeKind::cubin) return std::nullopt;
      step.link_inputs.push_back({picked->step, picked->stored});
      step.target = std::max(step.target, cuda::Arch{gpu.number, picked->entry.arch.suffix});
      step.is_debug |= picked->step != nullptr ? picked->step->is_debug : picked->stored->is_debug;
    }
    return step;
  }

  bool compiles_link_input_for(cuda::Arch gpu) const {
    for (size_t index = 0; index < modules_.size(); ++index) {
      const auto picked = modules_[index].is_link_input() ? pick_now(index, gpu) : std::nullopt;
      if (picked && picked->step != nullptr) return true;
    }
    return false;
  }

  void plan_links() {
    std::vector<cuda::Arch> gpus = request_.gpus;
    std::erase_if(gpus, [this](cuda::Arch gpu) { return !compiles_link_input_for(gpu); });
    if (gpus.empty() || std::ranges::none_of(modules_, &Module::is_device_link)) return;
    const std::optional<size_t> link = find_only_link(modules_);
    if (!link) {
      inputs_.notes.push_back(
          format("{} has several device links. Their inputs get machine code for {}, but the "
                 "driver still has to link them.",
                 binary_.name, cuda::gpu_names(gpus)));
      return;
    }
    if (!can_be_changed(modules_[*link])) return;
    // A GPU that the link has nothing for has the driver link the inputs, until a new cubin fits.
    for (const cuda::Arch gpu : protected_gpus_) {
      auto step = picked_entry(modules_[*link].container, {gpu}) == nullptr ? link_step(*link, gpu)
                                                                            : std::nullopt;
      if (!step) continue;
      const auto picked = pick_now(*link, gpu);
      if (std::ranges::binary_search(gpus, gpu)) {
        add(std::move(*step));
      } else if (picked && source_of(picked) != source_of(Choice{.step = &*step})) {
        int oldest = 0;
        for (const auto& [other, cubin] : step->link_inputs)
          oldest = std::max(oldest, (other != nullptr ? other->target : cubin->entry.arch).number);
        add_for_shadowed(std::move(*step), oldest);
      }
    }
  }

  // From sm_100 on, a cubin for another GPU of the family costs time at every start.
  void plan_own_cubins(cuda::Arch gpu) {
    bool leaves_some = false;
    for (size_t index = 0; index < modules_.size(); ++index) {
      const Module& module = modules_[index];
      const auto picked = module.is_link_input() ? std::nullopt : pick_now(index, gpu);
      if (!picked || picked->stored == nullptr || !image::needs_finalising(picked->entry, gpu))
        continue;
      const StoredEntry& cubin = *picked->stored;
      if (const StoredEntry* ptx = can_be_changed(module) ? ptx_behind(cubin, module) : nullptr) {
        Step step = compile_step(index, gpu, *ptx);
        step.purpose = Step::Purpose::avoids_finalising;
        step.same_as = &cubin;
        add(std::move(step));
      } else if (!leaves_some) {
        leaves_some = may_have_code(cubin);
      }
    }
    if (!leaves_some) return;
    inputs_.notes.push_back(
        format("{} has machine code for another GPU of the family of {}, without the PTX that it "
               "came from. The driver finalises that code at each start; only a rebuild avoids it.",
               binary_.name, cuda::sm_name(gpu)));
  }

  const Binary& binary_;
  const image::Modules& modules_;
  const Request& request_;
  Steps& steps_;
  Inputs& inputs_;
  std::vector<std::vector<const Step*>> added_;  // For each module.
  std::set<cuda::Arch> protected_gpus_;          // Those whose source must not change.
};

}  // namespace

bool can_be_changed(const Module& module) {
  return !has_kind(module, CodeKind::other) && !has_kind(module, CodeKind::tile_ir);
}

void plan_steps(const Binary& binary, const Request& request, Steps& steps, Inputs& inputs) {
  Planner(binary, request, steps, inputs).plan();
}

}  // namespace jitprobe::commands::bake
