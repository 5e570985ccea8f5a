// What has to be compiled and linked for a binary, and what its containers hold afterwards.
#pragma once

#include <deque>

#include "commands/bake/inputs.h"
#include "cuda/rewrite/rewrite.h"

namespace jitprobe::commands::bake {

// A cubin that ptxas or nvlink is to make.
struct Step {
  // Either the result of another step, or a cubin that the file has.
  struct LinkInput {
    const Step* step = nullptr;
    const image::StoredEntry* cubin = nullptr;
  };

  const Binary* binary = nullptr;
  size_t module = 0;  // The one that gets the cubin.
  cuda::Arch target;
  const image::StoredEntry* ptx = nullptr;  // Null for a link.
  std::vector<LinkInput> link_inputs;
  bool is_debug = false;
  std::string cubin;
  Nanos time{};
};

// A deque, since links point to other steps.
using Steps = std::deque<Step>;

// Adds to `steps`, and to what `inputs` says was left.
void plan_steps(const Binary& binary, const Request& request, Steps& steps, Inputs& inputs);

// The containers that differ from the binary's own, once its steps are done.
rewrite::Replacements new_containers(const Binary& binary, const Request& request,
                                     const std::vector<const Step*>& steps);

}  // namespace jitprobe::commands::bake
