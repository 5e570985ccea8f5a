// The key that identifies a process in a trace.
//
// Mostly that is its pid. But a process in a pid namespace of its own cannot know the pid that
// jitprobe sees, and its own may be that of any other. It goes by a number made from both its
// namespace and its pid, above all real pids.
#pragma once

#include <cstdint>

namespace jitprobe::trace {

inline constexpr int first_made_up_pid = 1 << 30;

// `home` is the namespace of the outermost jitprobe.
constexpr int process_key(int pid, uint64_t pid_namespace, uint64_t home) {
  if (pid == 0 || pid_namespace == 0 || home == 0 || pid_namespace == home) return pid;
  const uint64_t offset = pid_namespace * 0x9E3779B97F4A7C15ULL >> 34U;
  return first_made_up_pid +
         static_cast<int>((offset + static_cast<uint64_t>(pid)) % first_made_up_pid);
}

}  // namespace jitprobe::trace
