// Reads the stacks of a running CPython from outside. The interpreter changes them meanwhile, so
// every pointer may be stale: reads are bounded, and a stack that does not add up is dropped.
#pragma once

#include "record/sample/python/awaits.h"
#include "record/sample/stack_table.h"

namespace jitprobe::sample {

struct PythonVersion {
  int minor = 0;
  bool is_final = true;  // Offsets still move between the alphas, betas and candidates.
};

// Nothing if that interpreter cannot be read, or not yet.
std::optional<PythonLayout> find_python_layout(ReadMemory read, PythonSymbols symbols,
                                               PythonVersion version, int main_thread);

// The arguments with which PyTorch sets up the store at which its ranks meet.
struct RankMeeting {
  uint32_t port = 0;
  uint32_t rank = 0;
  uint32_t size = 0;
};

class PythonReader {
 public:
  PythonReader(ReadMemory read, const PythonLayout& layout, PythonSymbols symbols)
      : memory_(std::move(read)), layout_(layout), frames_(memory_, layout_, symbols) {}
  PythonReader(const PythonReader&) = delete;
  PythonReader& operator=(const PythonReader&) = delete;

  // By the id that the thread knows itself by.
  std::map<int, PythonThread> threads(int main_thread);

  std::optional<Stack> stack_of(const PythonThread& thread, StackTable& table);

  // Nothing unless the stack that was read last ends in that set-up.
  const std::optional<RankMeeting>& meeting() const { return meeting_; }

 private:
  std::optional<RankMeeting> read_meeting(const PythonFrame& frame);

  BoundedMemory memory_;
  PythonLayout layout_;
  PythonFrames frames_;
  PythonAwaits awaits_{memory_, layout_, frames_};
  std::optional<RankMeeting> meeting_;
};

}  // namespace jitprobe::sample
