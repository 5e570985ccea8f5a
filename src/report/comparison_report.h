// The reports of `compare` and `diff`.
#pragma once

#include "analysis/comparison.h"
#include "analysis/difference.h"
#include "report/style.h"

namespace jitprobe::report {

std::string to_text(const analysis::Comparison& comparison, const Style& style);
std::string to_json(const analysis::Comparison& comparison);

std::string to_text(const analysis::Difference& difference, const Style& style);
std::string to_json(const analysis::Difference& difference);

inline constexpr std::array status_names{"not-run", "ok", "failed", "timed-out", "invalid"};

}  // namespace jitprobe::report
