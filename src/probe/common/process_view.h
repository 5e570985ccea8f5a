// What each source has to find out in its own way, because the loader source lives in a namespace
// of its own, with another libc.
#pragma once

namespace jitprobe::probe {

// Brings the list of objects.h up to date.
void refresh_objects();

// The target's current environment.
char** target_environment();

// Where the target's errno is on this thread; null if it has no libc yet.
int* target_errno();

// Leaves the target's errno as it was when this was made.
class KeptErrno {
 public:
  KeptErrno() : place_(target_errno()), value_(place_ == nullptr ? 0 : *place_) {}
  KeptErrno(const KeptErrno&) = delete;
  KeptErrno& operator=(const KeptErrno&) = delete;
  ~KeptErrno() {
    if (place_ != nullptr) *place_ = value_;
  }

 private:
  int* place_;
  int value_;
};

}  // namespace jitprobe::probe
