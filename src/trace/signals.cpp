#include "trace/signals.h"

#include <algorithm>
#include <array>

#include "support/text.h"

namespace jitprobe::trace {

std::string describe_signal(int signal) {
  constexpr auto names = std::to_array<std::string_view>({"Hangup",
                                                          "Interrupt",
                                                          "Quit",
                                                          "Illegal instruction",
                                                          "Trace/breakpoint trap",
                                                          "Aborted",
                                                          "Bus error",
                                                          "Floating point exception",
                                                          "Killed",
                                                          "User defined signal 1",
                                                          "Segmentation fault",
                                                          "User defined signal 2",
                                                          "Broken pipe",
                                                          "Alarm clock",
                                                          "Terminated",
                                                          "Stack fault",
                                                          "Child exited",
                                                          "Continued",
                                                          "Stopped (signal)",
                                                          "Stopped",
                                                          "Stopped (tty input)",
                                                          "Stopped (tty output)",
                                                          "Urgent I/O condition",
                                                          "CPU time limit exceeded",
                                                          "File size limit exceeded",
                                                          "Virtual timer expired",
                                                          "Profiling timer expired",
                                                          "Window changed",
                                                          "I/O possible",
                                                          "Power failure",
                                                          "Bad system call"});
  constexpr int first_real_time = 34;
  constexpr int last_real_time = 64;
  if (signal >= 1 && signal <= std::ssize(names))
    return std::string(names[static_cast<size_t>(signal) - 1]);
  if (signal >= first_real_time && signal <= last_real_time)
    return format("Real-time signal {}", signal - first_real_time);
  return format("Unknown signal {}", signal);
}

std::string describe_end(int status, int signal) {
  return signal == 0 ? format("exited with status {}", status)
                     : format("was ended by signal {} ({})", signal, describe_signal(signal));
}

bool is_crash(int signal) {
  // SIGILL, SIGABRT, SIGBUS, SIGFPE, SIGSEGV and SIGSYS.
  constexpr std::array crashes{4, 6, 7, 8, 11, 31};
  return std::ranges::count(crashes, signal) != 0;
}

}  // namespace jitprobe::trace
