// The lines that a failed start's report leads with.
#pragma once

#include "findings/diagnosis.h"
#include "render/document.h"
#include "render/json.h"

namespace jitprobe::commands::report {

render::Section failure_section(const analysis::Diagnosis& diagnosis);

render::Json failure_json(const analysis::Diagnosis& diagnosis);

}  // namespace jitprobe::commands::report
