// Reads the stacks of a running CPython from outside. The interpreter changes them meanwhile, so
// every pointer may be stale: reads are bounded, and a stack that does not add up is dropped.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <unordered_map>

#include "record/sample/python_layout.h"
#include "record/sample/stack_table.h"

namespace jitprobe::sample {

struct PythonThread {
  uint64_t innermost_frame = 0;
  bool is_collecting = false;  // Of its whole interpreter.
};

class PythonReader {
 public:
  // `runtime` and `code_type` are the addresses of _PyRuntime and PyCode_Type.
  PythonReader(int pid, const PythonLayout& layout, uint64_t runtime, uint64_t code_type)
      : pid_(pid), layout_(layout), runtime_(runtime), code_type_(code_type) {}

  // By the id that the thread knows itself by.
  std::map<int, PythonThread> threads(int main_thread) const;

  std::optional<Stack> stack_of(const PythonThread& thread, StackTable& table);

 private:
  struct CodeObject {
    std::array<uint64_t, 4> identity{};  // Its address is used again once it is freed.
    uint64_t code = 0;
    std::string line_table;
  };

  uint64_t word_at(uint64_t address) const;
  std::optional<std::string> text_at(uint64_t address) const;
  const CodeObject* code_at(uint64_t address, StackTable& table);

  int pid_;
  PythonLayout layout_;
  uint64_t runtime_;
  uint64_t code_type_;
  std::unordered_map<uint64_t, CodeObject> code_objects_;
};

}  // namespace jitprobe::sample
