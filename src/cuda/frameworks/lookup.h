// Questions to the table of frameworks, for the stages that may allocate.
#pragma once

#include <string>

#include "cuda/frameworks/frameworks.h"
#include "cuda/variables/driver_settings.h"

namespace jitprobe {

// The first framework whose `list` of functions has this one. Null if none does.
const Framework* framework_listing(std::string_view Framework::Functions::*list,
                                   std::string_view file, std::string_view function);

// The framework in whose cache a compiler's input lies. Null if it is none that compiles there.
const Framework* framework_compiling(std::string_view source, Variables variables);

// Empty if it keeps nothing. It starts with ~ if the variables do not have HOME.
std::string cache_folder_of(const Framework::Cache& cache, Variables variables);

// The NAME=VALUE that turns the cache off; empty if none does.
std::string switch_that_disables(const Framework::Cache& cache, Variables variables);

// The framework that has put `own`'s cache into a folder of its own, or else `own`.
const Framework& keeper_of_cache(const Framework& own, std::string_view folder);

}  // namespace jitprobe
