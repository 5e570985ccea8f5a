// Takes the PTX out of a binary, or of the files that a trace names.
#pragma once

#include <optional>

#include "commands/repro/reproduction.h"

namespace jitprobe::commands::repro {

// Writes to the reproduction's folder, which it makes, and adds files and notes. Without a GPU from
// the caller, the trace or this machine, each PTX is to be compiled for its own target. Throws
// Error.
void extract_ptx(const std::string& path, std::optional<cuda::Arch> gpu,
                 Reproduction& reproduction);

}  // namespace jitprobe::commands::repro
