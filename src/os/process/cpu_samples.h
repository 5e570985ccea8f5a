// Where a running thread is in its machine code. /proc cannot tell that, so a perf event has the
// kernel copy the thread's registers and the top of its stack on a timer. The thread gets no
// signal.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "os/descriptor.h"

namespace jitprobe::os {

struct StackSnapshot {
  uint64_t program_counter = 0;
  uint64_t stack_pointer = 0;
  std::optional<uint64_t> frame_pointer;
  std::string stack;  // From the stack pointer up.
};

class CpuSamples {
 public:
  // `period` is in the thread's processor time.
  CpuSamples(int thread, Nanos period);
  CpuSamples(const CpuSamples&) = delete;
  CpuSamples& operator=(const CpuSamples&) = delete;
  ~CpuSamples();

  // The errno with which the kernel refused, or 0.
  int error() const { return error_; }

  // Nothing if none was taken since the last call. None is taken while the thread is in the kernel.
  std::optional<StackSnapshot> newest();

 private:
  Descriptor event_;
  void* ring_ = nullptr;
  uint64_t last_head_ = 0;
  int error_ = 0;
};

}  // namespace jitprobe::os
