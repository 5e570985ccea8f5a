// How a probe that could not write a record says so: it sets the owner's execute bit on the trace.
// That needs neither disk space nor a descriptor, the two things whose lack loses records.
#pragma once

#include "os/file_status.h"

namespace jitprobe::trace {

inline constexpr unsigned loss_flag = 0100;

inline void set_loss_flag(const char* path, bool is_set) {
  if (const auto status = os::status_of(path))
    os::set_permissions(path, (status->permissions & ~loss_flag) | (is_set ? loss_flag : 0));
}

inline bool has_loss_flag(const std::optional<os::FileStatus>& status) {
  return status && (status->permissions & loss_flag) != 0;
}

}  // namespace jitprobe::trace
