// The reports of `compare` and `diff`.
#pragma once

#include "commands/compare/comparison.h"
#include "commands/diff/difference.h"
#include "render/document.h"

namespace jitprobe::report {

Document to_document(const analysis::Comparison& comparison);
std::string to_json(const analysis::Comparison& comparison);

Document to_document(const analysis::Difference& difference);
std::string to_json(const analysis::Difference& difference);

inline constexpr std::array status_names{"not-run", "ok", "failed", "timed-out", "invalid"};

}  // namespace jitprobe::report
