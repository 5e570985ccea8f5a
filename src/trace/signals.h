// The signals of a trace. They are Linux's, whichever system reads it.
#pragma once

#include <string>

namespace jitprobe::trace {

inline constexpr int kill_signal = 9;

// In the words of glibc's strsignal.
std::string describe_signal(int signal);

// "1", or "0xC0000005 (an access violation)".
std::string describe_status(int status);

// "exited with status 1", or "was ended by signal 11 (Segmentation fault)".
std::string describe_end(int status, int signal);

// Whether a program gets this signal for a fault of its own.
bool is_crash(int signal);

}  // namespace jitprobe::trace
