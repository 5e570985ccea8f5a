#pragma once

#include "commands/compare/fixes/plan.h"
#include "render/document.h"
#include "render/json.h"

namespace jitprobe::commands::compare {

// Without the command to run next.
render::Document plan_document(const Plan& plan, bool is_interrupted);

render::Json plan_json(const Plan& plan);

}  // namespace jitprobe::commands::compare
