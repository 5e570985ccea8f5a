// The report of `compare`.
#pragma once

#include "commands/compare/comparison.h"
#include "render/document.h"

namespace jitprobe::commands::compare {

render::Document to_document(const Comparison& comparison);
std::string to_json(const Comparison& comparison);

const char* status_name(VariantResult::Status status);

}  // namespace jitprobe::commands::compare
