// jitprobe's part inside a container. The entry point starts it, with the program's variables.
#pragma once

#include "record/launch/plan.h"

namespace jitprobe::container {

// Gives the entry point the probe's variables, and watches the process that it becomes for as long
// as jitprobe outside is there.
void watch_program(int pid);

// Completes a trace from the container's files.
void answer_question();

// What a survey leaves in the work folder. The lists have a zero byte behind each item.
namespace survey_files {
inline constexpr std::string_view variables = "variables";
inline constexpr std::string_view found = "found";
inline constexpr std::string_view cache = "cache-of-container";
}  // namespace survey_files

}  // namespace jitprobe::container
