// Finds the threads of a process that can never be woken, from the locks in its memory. It knows
// glibc's: a mutex holds its owner's id, and a pthread_once or a C++ guard holds only its state.
#pragma once

#include <vector>

#include "os/process/blocking_call.h"
#include "trace/records/failure.h"

namespace jitprobe::sample {

// A thread that has long been in a wait with no time limit.
struct WaitingThread {
  int id = 0;
  int own_id = 0;  // As its process sees it.
  const os::BlockingCall* call = nullptr;
  int joined_thread = 0;
  bool is_at_python_lock = false;  // In Python, but not in a wait for an event or a queue.
  bool is_at_python_event = false;

  trace::Awaited awaited{};  // These are found out.
  int holder = 0;
};

// `others` are the ids of the process's other threads. Empty unless the evidence is there.
std::vector<WaitingThread> find_stuck_threads(int pid, std::vector<WaitingThread> waiting,
                                              const std::vector<int>& others);

// Empty for one on the heap or a stack.
std::string file_of_lock(int pid, const WaitingThread& thread);

}  // namespace jitprobe::sample
