#pragma once

#include <span>
#include <string>

#include "analysis/chart.h"
#include "report/document.h"

namespace jitprobe::report {

// One page that needs no other file and no network. Only its timeline needs the script.
std::string to_html(const Document& document, std::span<const analysis::Chart> charts);

}  // namespace jitprobe::report
