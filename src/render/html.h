#pragma once

#include <span>
#include <string>

#include "render/chart.h"
#include "render/document.h"

namespace jitprobe::report {

// One page that needs no other file and no network. Only its timeline needs the script.
std::string to_html(const Document& document, std::span<const analysis::Chart> charts);

}  // namespace jitprobe::report
