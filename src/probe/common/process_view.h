// What each source has to find out in its own way, because the loader source lives in a namespace
// of its own, with another libc.
#pragma once

#include "support/host.h"

#ifdef _WIN32
#define JITPROBE_EXPORTED extern "C" [[gnu::dllexport]]
#else
#define JITPROBE_EXPORTED extern "C" [[gnu::visibility("default")]]
#endif

namespace jitprobe::probe {

// Brings the list of objects.h up to date.
void refresh_objects();

// The target's current environment.
char** target_environment();

// Where the target's errno is on this thread; null if it has no libc yet.
int* target_errno();

// What Windows has beside errno.
unsigned last_system_error();
void set_last_system_error(unsigned error);

// Leaves the target's errno as it was when this was made.
class KeptErrno {
 public:
  KeptErrno() : place_(target_errno()), value_(place_ == nullptr ? 0 : *place_) {
    if constexpr (on_windows) system_error_ = last_system_error();
  }
  KeptErrno(const KeptErrno&) = delete;
  KeptErrno& operator=(const KeptErrno&) = delete;
  ~KeptErrno() {
    if (place_ != nullptr) *place_ = value_;
    if constexpr (on_windows) set_last_system_error(system_error_);
  }

 private:
  int* place_;
  int value_;
  [[maybe_unused]] unsigned system_error_ = 0;
};

}  // namespace jitprobe::probe
