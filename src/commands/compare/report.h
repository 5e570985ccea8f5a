// The report of `compare`.
#pragma once

#include "commands/compare/comparison.h"
#include "render/document.h"

namespace jitprobe::commands::compare {

render::Document to_document(const Comparison& comparison);
std::string to_json(const Comparison& comparison);

inline constexpr std::array status_names{"not-run", "ok", "failed", "timed-out", "invalid"};

}  // namespace jitprobe::commands::compare
