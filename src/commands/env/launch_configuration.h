#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace jitprobe::commands::env {

using Assignments = std::vector<std::pair<std::string_view, std::string>>;

std::string as_shell_exports(const Assignments& variables);

// An object with the "environment" member that the cppdbg and cuda-gdb launch types take.
std::string as_launch_json(const Assignments& variables);

// Throws Error for a value that Visual Studio would expand.
std::string for_visual_studio(const Assignments& variables);

}  // namespace jitprobe::commands::env
