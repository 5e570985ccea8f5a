#pragma once

#include <string>
#include <vector>

#include "record/launch/probe_setup.h"

namespace jitprobe::launch {

// Throws Error unless it is gdb, cuda-gdb or compute-sanitizer, by name or path.
void check_debugger(const std::string& debugger);

// The command that runs `command` to its end under the debugger. The probe's variables are set for
// the program only, since cuda-gdb crashes under an auditor.
std::vector<std::string> under_debugger(const std::string& debugger,
                                        const std::vector<std::string>& command,
                                        const ProbeSetup& probe);

}  // namespace jitprobe::launch
