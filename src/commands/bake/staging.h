// Writes every output in a hidden folder beside its place, and renames them once all are checked.
#pragma once

#include "commands/bake/baked_binary.h"

namespace jitprobe::commands::bake {

// Adds to what `inputs` says was left. Throws Error.
std::vector<BakedFile> write_outputs(Inputs& inputs, const Steps& steps, const Request& request,
                                     os::Signals& signals);

}  // namespace jitprobe::commands::bake
