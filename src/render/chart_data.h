#pragma once

#include <span>
#include <string>

#include "render/chart.h"

namespace jitprobe::render {

// The JSON that page/timeline.js draws. It holds no '<', so nothing in it can end its element.
std::string chart_data(std::span<const Chart> charts);

}  // namespace jitprobe::render
