#include "record/sample/python_layout.h"

#include <algorithm>
#include <array>

#include "os/process/memory.h"

namespace jitprobe::sample {
namespace {

constexpr auto python_layouts = std::to_array<PythonLayout>({
#include "record/sample/python_layouts.inc"
});

}  // namespace

std::optional<PythonLayout> find_python_layout(int minor, int pid, uint64_t runtime) {
  const auto* row = std::ranges::find(python_layouts, minor, &PythonLayout::minor);
  if (row == python_layouts.end()) return std::nullopt;
  PythonLayout layout = *row;
  if (minor < 13) return layout;

  // _PyRuntime opens with _Py_DebugOffsets: a cookie, the version, a flag, and then the offsets.
  const auto table = os::read_value<std::array<uint64_t, 128>>(pid, runtime);
  if (!table || os::read_memory(pid, runtime, 8) != "xdebugpy") return std::nullopt;
  layout.is_free_threaded = table->at(2) != 0;
  for (uint64_t* field : {&layout.first_interpreter,
                          &layout.next_interpreter,
                          &layout.first_thread,
                          &layout.collector,
                          &layout.is_collecting,
                          &layout.next_thread,
                          &layout.thread_id,
                          &layout.frame,
                          &layout.caller,
                          &layout.code,
                          &layout.instruction,
                          &layout.owner,
                          &layout.file,
                          &layout.function,
                          &layout.first_line,
                          &layout.line_table,
                          &layout.bytecode,
                          &layout.type,
                          &layout.bytes_size,
                          &layout.bytes_data,
                          &layout.text_length,
                          &layout.text_state,
                          &layout.ascii_data})
    *field = table->at(*field / sizeof(uint64_t));
  return layout;
}

}  // namespace jitprobe::sample
