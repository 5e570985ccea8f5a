// Which source each GPU runs from a container, before and after it gets new cubins.
//
// The driver prefers any machine code that fits to all PTX. So a new cubin for sm_80 also takes
// over on sm_89, which may have had PTX of its own, built from other branches of the source.
#pragma once

#include <set>

#include "commands/bake/plan/step.h"
#include "support/lists.h"

namespace jitprobe::commands::bake {

// The entries of the input that some code is, or was made from. A device link has several. It is
// empty where a GPU has no code.
using Source = std::set<const image::StoredEntry*>;

// An entry that the driver may pick: one of the input's, or the result of a step.
struct Choice {
  image::Entry entry;
  const image::StoredEntry* stored = nullptr;
  const Step* step = nullptr;
};

using Choices = std::vector<Choice>;

// In the order of the new container: the added cubins, and then the module's own entries.
Choices choices_of(const image::Module& module, const std::vector<const Step*>& added = {});

std::optional<Choice> pick(const Choices& choices, cuda::Arch gpu);

Source source_of(const std::optional<Choice>& choice);

// The GPUs of the table, and any others that these modules have entries for.
std::set<cuda::Arch> gpus_that_matter(const image::Modules& modules);

}  // namespace jitprobe::commands::bake
