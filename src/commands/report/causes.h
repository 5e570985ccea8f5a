// The sections that lead from where the time went to why: steps, chains of imports, the stages of
// a compile, native calls, and the caches to keep.
#pragma once

#include "findings/diagnosis.h"
#include "render/document.h"
#include "render/json.h"

namespace jitprobe::commands::report {

render::Section steps_section(const analysis::Diagnosis& diagnosis);
render::Section imports_section(const analysis::Diagnosis& diagnosis);
render::Section stages_section(const analysis::Diagnosis& diagnosis);
render::Section native_calls_section(const analysis::Diagnosis& diagnosis);
render::Section setup_calls_section(const analysis::Diagnosis& diagnosis);
render::Section caches_section(const analysis::Diagnosis& diagnosis);

void add_causes(const analysis::Diagnosis& diagnosis, render::Json& document);

}  // namespace jitprobe::commands::report
