#include "commands/bake/plan/choices.h"

#include "cuda/arch/gpu_table.h"

namespace jitprobe::commands::bake {

Choices choices_of(const image::Module& module, const std::vector<const Step*>& added) {
  Choices choices;
  choices.reserve(added.size() + module.container.entries.size());
  for (const Step* step : added)
    choices.push_back({.entry = {image::CodeKind::cubin, step->target}, .step = step});
  for (const image::StoredEntry& stored : module.container.entries)
    choices.push_back({.entry = stored.entry, .stored = &stored});
  return choices;
}

std::optional<Choice> pick(const Choices& choices, cuda::Arch gpu) {
  const auto picked = image::select_entry(transformed(choices, &Choice::entry), {gpu}).entry;
  return picked ? std::optional(choices[*picked]) : std::nullopt;
}

Source source_of(const std::optional<Choice>& choice) {
  if (!choice) return {};
  const Step* step = choice->step;
  if (step == nullptr) return {choice->stored};
  if (step->ptx != nullptr) return {step->same_as != nullptr ? step->same_as : step->ptx};
  Source source;
  for (const auto& [other, cubin] : step->link_inputs)
    source.merge(source_of(Choice{.stored = cubin, .step = other}));
  return source;
}

std::set<cuda::Arch> gpus_that_matter(const image::Modules& modules) {
  std::set<cuda::Arch> gpus;
  for (const cuda::KnownGpu& known : cuda::known_gpus()) gpus.insert({known.number});
  for (const image::Module& module : modules) {
    for (const image::StoredEntry& stored : module.container.entries)
      gpus.insert({stored.entry.arch.number});
  }
  return gpus;
}

}  // namespace jitprobe::commands::bake
