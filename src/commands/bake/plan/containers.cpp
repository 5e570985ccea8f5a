#include "commands/bake/plan/containers.h"

#include "commands/bake/plan/choices.h"
#include "commands/bake/plan/plan.h"
#include "cuda/image/content.h"
#include "cuda/rewrite/container_writer.h"

namespace jitprobe::commands::bake {
namespace {

using image::CodeKind;
using image::Module;
using image::StoredEntry;
using image::Verdict;

std::map<size_t, std::vector<const Step*>> by_module(const std::vector<const Step*>& steps) {
  std::map<size_t, std::vector<const Step*>> added;
  for (const Step* step : steps) added[step->module].push_back(step);
  return added;
}

// `entries` are the module's own, behind those that are added.
std::vector<bool> entries_to_keep(const image::Entries& entries, const Module& module,
                                  const Request& request) {
  std::vector<bool> kept = request.prunes ? image::entries_kept_for(entries, request.gpus)
                                          : std::vector<bool>(entries.size(), true);
  // LTO IR is not compiled here, so it stays where it is all that the container has.
  const bool has_only_ir = !has_kind(module, CodeKind::cubin) && !has_kind(module, CodeKind::ptx);
  const auto is_served = [&entries](cuda::Arch gpu) {
    return image::select_entry(entries, {gpu}).verdict != Verdict::jit;
  };
  if (!request.drops_ptx || has_only_ir || !std::ranges::all_of(request.gpus, is_served))
    return kept;
  for (size_t i = 0; i < entries.size(); ++i)
    kept[i] = kept[i] && entries[i].kind == CodeKind::cubin;
  return kept;
}

rewrite::Pieces entry_of(const Step& step, const Request& request) {
  const StoredEntry source =
      step.ptx != nullptr ? *step.ptx : StoredEntry{.is_debug = step.is_debug};
  const StoredEntry bare{.entry = {CodeKind::cubin}, .payload = image::Bytes(step.cubin)};
  const auto cleared = request.drops_ptx ? rewrite::without_ptx_text(bare) : std::nullopt;
  return rewrite::cubin_entry(cleared.value_or(step.cubin), step.target, source);
}

std::optional<rewrite::Pieces> new_container(const Module& module, const Request& request,
                                             const std::vector<const Step*>& added) {
  const image::Entries entries = transformed(choices_of(module, added), &Choice::entry);
  const std::vector<bool> kept = entries_to_keep(entries, module, request);
  const bool is_bare =
      !module.container.entries.empty() && module.container.entries.front().header.size() == 0;
  bool has_changed = !added.empty();
  rewrite::Pieces content;
  for (const Step* step : added) content.add(entry_of(*step, request));
  for (size_t i = added.size(); i < entries.size(); ++i) {
    const StoredEntry& stored = module.container.entries[i - added.size()];
    const bool is_cubin = stored.entry.kind == CodeKind::cubin;
    const bool may_have_ptx =
        request.drops_ptx && is_cubin && stored.packing != image::Packing::unreadable;
    auto cleared =
        may_have_ptx && (kept[i] || is_bare) ? rewrite::without_ptx_text(stored) : std::nullopt;
    if (is_bare && is_cubin)
      return cleared ? std::optional(rewrite::Pieces().add(*cleared)) : std::nullopt;
    has_changed |= cleared || !kept[i];
    if (kept[i])
      content.add(cleared ? rewrite::entry_with(stored, std::move(*cleared))
                          : rewrite::copied_entry(stored));
  }
  return has_changed ? std::optional(rewrite::container_of(content)) : std::nullopt;
}

}  // namespace

rewrite::Replacements new_containers(const Binary& binary, const Request& request,
                                     const std::vector<const Step*>& steps) {
  auto added = by_module(steps);
  rewrite::Replacements replacements;
  for (size_t index = 0; index < binary.modules.size(); ++index) {
    const Module& module = binary.modules[index];
    if (!can_be_changed(module)) continue;
    if (auto container = new_container(module, request, added[index]))
      replacements.set(module, std::move(*container));
  }
  return replacements;
}

Losses find_losses(const Binary& binary, const std::vector<const Step*>& steps,
                   const rewrite::Replacements& replacements) {
  auto added = by_module(steps);
  std::set<cuda::Arch> gpus = gpus_that_matter(binary.modules);
  gpus.insert(image::future_gpu);
  Losses losses;
  for (size_t index = 0; index < binary.modules.size(); ++index) {
    const Module& module = binary.modules[index];
    const auto& entries = module.container.entries;
    if (!replacements.has(module) || entries.empty()) continue;
    if (module.is_device_link && !read_content(entries.front()).has_code) continue;
    const image::Entries kept = replacements.entries_of(module);
    const Choices before = choices_of(module);
    Choices after = choices_of(module, added[index]);
    std::erase_if(
        after, [&kept](const Choice& each) { return std::ranges::count(kept, each.entry) == 0; });
    for (const cuda::Arch gpu : gpus) {
      const Source was = source_of(pick(before, gpu));
      const Source is = source_of(pick(after, gpu));
      if (!was.empty() && is != was) (is.empty() ? losses.gpus : losses.switched_gpus).insert(gpu);
    }
  }
  losses.has_future_gpus = losses.gpus.erase(image::future_gpu) != 0;
  for (const cuda::Arch gpu : losses.gpus) losses.switched_gpus.erase(gpu);
  return losses;
}

}  // namespace jitprobe::commands::bake
