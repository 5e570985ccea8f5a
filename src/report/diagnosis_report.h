// The report of `run` and `report`.
#pragma once

#include "analysis/diagnosis.h"
#include "report/style.h"

namespace jitprobe::report {

std::string to_text(const analysis::Diagnosis& diagnosis, const Style& style);

std::string to_json(const analysis::Diagnosis& diagnosis);

}  // namespace jitprobe::report
