// What the probe decides, for those who work on it. With JITPROBE_DEBUG_LOG=FILE, each process
// appends lines to that file. They never go to stderr, which is the target's.
#pragma once

#include <initializer_list>
#include <string_view>

namespace jitprobe::probe {

void start_debug_log(char** environment);

// One line, after the time and the pid. It does nothing unless the log is on.
void debug_log(std::initializer_list<std::string_view> parts);

}  // namespace jitprobe::probe
