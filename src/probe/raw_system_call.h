// For the parts that have no libc.
#pragma once

#include <sys/syscall.h>

#include <cstdint>
#include <ctime>

namespace jitprobe::probe {

// A failure gives minus its errno.
template <class... Values>
long raw_system_call(long number, Values... values) {
  const long words[5]{(long)values...};  // Only such a cast takes both numbers and pointers.
#if defined(__x86_64__)
  asm volatile("mov %4, %%r10\nmov %5, %%r8\nsyscall"
               : "+a"(number)
               : "D"(words[0]), "S"(words[1]), "d"(words[2]), "r"(words[3]), "r"(words[4])
               : "rcx", "r8", "r10", "r11", "memory");
#else
  asm volatile(
      "mov x8, %0\nmov x0, %1\nmov x1, %2\nmov x2, %3\nmov x3, %4\nmov x4, %5\nsvc 0\nmov %0, x0"
      : "+r"(number)
      : "r"(words[0]), "r"(words[1]), "r"(words[2]), "r"(words[3]), "r"(words[4])
      : "x0", "x1", "x2", "x3", "x4", "x8", "memory");
#endif
  return number;
}

inline uint64_t read_raw_clock(clockid_t clock) {
  timespec time{};
  raw_system_call(SYS_clock_gettime, clock, &time);
  return static_cast<uint64_t>(time.tv_sec * 1'000'000'000 + time.tv_nsec);
}

}  // namespace jitprobe::probe
