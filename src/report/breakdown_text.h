// The parts of a start's text report that say more than the ledger. Each is empty unless it has
// something to add.
#pragma once

#include <string>
#include <vector>

#include "analysis/diagnosis.h"
#include "report/style.h"

namespace jitprobe::report {

// Sentences on the ranks or processes, the program's own time and its Python packages.
std::vector<std::string> describe_spread(const analysis::Diagnosis& diagnosis);
std::vector<std::string> describe_own_time(const analysis::Diagnosis& diagnosis);

std::string phases_text(const analysis::Diagnosis& diagnosis, const Style& style);
std::string requests_text(const analysis::Diagnosis& diagnosis, const Style& style);

}  // namespace jitprobe::report
