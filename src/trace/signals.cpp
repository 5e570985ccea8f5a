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

// Windows reports a crash, or a program that it cannot load, as an exit code with the top bit set.
std::string describe_status(int status) {
  if (status >= 0) return std::to_string(status);
  constexpr auto known = std::to_array<std::pair<uint32_t, std::string_view>>(
      {{0xC0000005, " (an access violation)"},
       {0xC00000FD, " (a stack overflow)"},
       {0xC000013A, " (Ctrl-C)"},
       {0xC000007B, " (a DLL is damaged, or for another processor)"},
       {0xC0000135, " (a DLL was not found; jitprobe inspect names it)"},
       {0xC0000139, " (a DLL lacks a function)"}});
  const auto code = static_cast<uint32_t>(status);
  const auto* found = std::ranges::find(known, code, &decltype(known)::value_type::first);
  return format("0x{:08X}{}", code, found == known.end() ? "" : found->second);
}

std::string describe_end(int status, int signal) {
  return signal == 0 ? format("exited with status {}", describe_status(status))
                     : format("was ended by signal {} ({})", signal, describe_signal(signal));
}

bool is_crash(int signal) {
  // SIGILL, SIGABRT, SIGBUS, SIGFPE, SIGSEGV and SIGSYS.
  constexpr std::array crashes{4, 6, 7, 8, 11, 31};
  return std::ranges::count(crashes, signal) != 0;
}

}  // namespace jitprobe::trace
