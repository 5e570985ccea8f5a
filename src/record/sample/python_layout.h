// Where CPython keeps what a stack is made of. Each field is an offset in a structure.
#pragma once

#include <cstdint>
#include <optional>

namespace jitprobe::sample {

struct PythonLayout {
  int minor = 0;  // Of its version.

  uint64_t first_interpreter = 0;  // In _PyRuntime.

  uint64_t next_interpreter = 0;  // In an interpreter.
  uint64_t first_thread = 0;
  uint64_t collector = 0;
  uint64_t is_collecting = 0;  // In the collector.

  uint64_t next_thread = 0;  // In a thread's state.
  uint64_t thread_id = 0;    // The kernel's, or before 3.11 a pthread_t.
  uint64_t frame = 0;
  uint64_t frame_in_cframe = 0;  // In 3.11 and 3.12, `frame` leads to a _PyCFrame first.

  uint64_t caller = 0;  // In a frame.
  uint64_t code = 0;
  uint64_t instruction = 0;  // Its address, or before 3.11 its number.
  uint64_t owner = 0;

  uint64_t file = 0;  // In a code object.
  uint64_t function = 0;
  uint64_t first_line = 0;
  uint64_t line_table = 0;
  uint64_t bytecode = 0;

  uint64_t type = 0;  // In any object.
  uint64_t bytes_size = 0;
  uint64_t bytes_data = 0;
  uint64_t text_length = 0;
  uint64_t text_state = 0;
  uint64_t ascii_data = 0;

  bool is_free_threaded = false;
};

// `runtime` is the address of _PyRuntime in that process. Nothing for an unknown version.
std::optional<PythonLayout> find_python_layout(int minor, int pid, uint64_t runtime);

}  // namespace jitprobe::sample
