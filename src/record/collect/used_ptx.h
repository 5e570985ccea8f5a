// Finds again, in their files, the containers that a recorded run loaded.
#pragma once

#include <string>
#include <vector>

#include "cuda/binaries/walk.h"
#include "trace/trace.h"

namespace jitprobe::collect {

// Whether any process of the run had the driver ignore machine code.
bool forces_jit(const trace::Trace& trace);

// The images that the run gave to the driver, as spans of loads. Those of old runtimes are made up.
std::vector<trace::Span> recorded_loads(const trace::Trace& trace);

// Calls `visit` for each file that the run loaded PTX from, with the indexes of those modules that
// `host` has to compile. Returns what cannot be found again.
std::vector<binaries::FileProblem> walk_used_ptx(
    const trace::Trace& trace, const image::Host& host,
    const std::function<void(const binaries::Binary&, const std::vector<size_t>& used)>& visit);

}  // namespace jitprobe::collect
