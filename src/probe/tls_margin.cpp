// A second auditor, which declines at once and is unloaded. It has no libc.
//
// glibc sets static TLS aside for each auditor that is named, and this one uses none of it. So it
// leaves the target a margin over what it has bare, with no change to GLIBC_TUNABLES
// (loader/static_tls.h). And since it comes first, it notes when the loader source began to load.
#include <sys/syscall.h>

#include <ctime>

#include "cuda/variables/names.h"

namespace {

uint64_t read_monotonic_clock() {
  timespec time{};
#if defined(__x86_64__)
  long result = SYS_clock_gettime;
  asm volatile("syscall"
               : "+a"(result)
               : "D"(CLOCK_MONOTONIC), "S"(&time)
               : "rcx", "r11", "memory");
#else
  asm volatile("mov x8, %0\nmov x0, %1\nmov x1, %2\nsvc 0"
               :
               : "i"(SYS_clock_gettime), "i"(CLOCK_MONOTONIC), "r"(&time)
               : "x0", "x1", "x8", "memory");
#endif
  return static_cast<uint64_t>(time.tv_sec * 1'000'000'000 + time.tv_nsec);
}

// It overwrites the variable's digits in place.
[[gnu::constructor]] void note_time(int /*argc*/, char** /*argv*/, char** environment) {
  for (; *environment != nullptr; ++environment) {
    char* at = *environment;
    for (const char letter : jitprobe::variable::load_start) {
      if (at != nullptr && *at++ != letter) at = nullptr;
    }
    if (at == nullptr || *at != '=') continue;
    uint64_t time = read_monotonic_clock();
    // The last digit comes first, so that the length need not be known.
    for (; *++at != '\0'; time /= 10) *at = static_cast<char>('0' + time % 10);
  }
}

}  // namespace

extern "C" [[gnu::visibility("default")]] unsigned la_version(unsigned /*version*/) { return 0; }
