// How a probe that could not write a record says so: it sets the owner's execute bit on the trace.
// That needs neither disk space nor a descriptor, the two things whose lack loses records.
#pragma once

#include <sys/stat.h>

namespace jitprobe::trace {

inline void raise_loss_flag(const char* path) {
  struct stat status {};
  if (stat(path, &status) == 0) chmod(path, status.st_mode | S_IXUSR);
}

inline bool has_loss_flag(const struct stat& status) { return (status.st_mode & S_IXUSR) != 0; }

}  // namespace jitprobe::trace
