// Tells what a thread that is not running waits for, from the system call that it is in.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "os/process/sockets.h"
#include "os/process/thread_state.h"
#include "os/process/threads.h"

namespace jitprobe::os {

struct FutexWait {
  uint64_t address = 0;
  uint32_t value = 0;       // That it had as the wait began.
  bool is_private = false;  // If not, another process may wake it.
};

struct BlockingCall {
  ThreadState state = ThreadState::blocked;
  std::string name;    // Empty outside a call, as in a page fault.
  std::string object;  // The file or address.
  uint64_t stack_pointer = 0;
  uint64_t program_counter = 0;
  int joined_thread = 0;  // If the call has the form of pthread_join's. The caller checks the id.
  std::optional<FutexWait> endless_wait;  // If it is on a futex, and has no time limit.
};

// For the threads of one process. It remembers sockets, whose tables are slow to read.
class BlockingCallReader {
 public:
  // Nothing if the kernel does not tell.
  std::optional<BlockingCall> read(ThreadId id);

 private:
  BlockingCall wait_on(int pid, int descriptor);
  BlockingCall wait_on_any(int pid, const std::vector<int>& descriptors);

  std::map<uint64_t, Socket> sockets_;
};

// Whether the process's main thread is blocked on a listening socket, as an idle server's is.
bool is_waiting_for_clients(int pid);

}  // namespace jitprobe::os
