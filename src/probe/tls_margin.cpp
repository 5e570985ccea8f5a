// A second auditor, which declines at once and is unloaded. It has no libc.
//
// glibc sets static TLS aside for each auditor that is named, and this one uses none of it. So it
// leaves the target a margin over what it has bare, with no change to GLIBC_TUNABLES
// (loader/static_tls.h). And since it comes first, it notes when the loader source began to load.
#include "cuda/variables/names.h"
#include "probe/raw_system_call.h"

namespace {

// It overwrites the variable's digits in place.
[[gnu::constructor]] void note_time(int /*argc*/, char** /*argv*/, char** environment) {
  for (; *environment != nullptr; ++environment) {
    char* at = *environment;
    for (const char letter : jitprobe::variable::load_start) {
      if (at != nullptr && *at++ != letter) at = nullptr;
    }
    if (at == nullptr || *at != '=') continue;
    uint64_t time = jitprobe::probe::read_raw_clock(CLOCK_MONOTONIC);
    // The last digit comes first, so that the length need not be known.
    for (; *++at != '\0'; time /= 10) *at = static_cast<char>('0' + time % 10);
  }
}

}  // namespace

extern "C" [[gnu::visibility("default")]] unsigned la_version(unsigned /*version*/) { return 0; }
