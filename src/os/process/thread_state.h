#pragma once

#include <cstdint>
#include <string_view>

namespace jitprobe::os {

// What a thread is doing, as far as the kernel shows it.
enum class ThreadState : uint8_t {
  running,
  queued,   // Ready to run, with no core free.
  reading,  // A file, by a call or by page faults.
  sleeping,
  futex,    // Waiting for another thread, or for a process that shares memory with it.
  child,    // Waiting for a child process to end.
  channel,  // Waiting on a pipe, a local socket or an event loop.
  network,
  input,  // Waiting for its standard input or a terminal.
  lock,   // Waiting for a lock on a file.
  gpu,
  serving,  // Waiting for clients.
  stopped,
  blocked,  // In any other call, or in one that the kernel does not name.
  gone,
};

// What a thread waits on, as traces hold it, where descriptor 0 has no path.
inline constexpr std::string_view name_of_standard_input = "its standard input";

}  // namespace jitprobe::os
