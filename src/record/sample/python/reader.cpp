#include "record/sample/python/reader.h"

#include "record/sample/python/later_release.h"

namespace jitprobe::sample {

std::optional<PythonLayout> find_python_layout(ReadMemory read, PythonSymbols symbols,
                                               PythonVersion version, int main_thread) {
  const auto row = python_layout_row(version.minor);
  if (version.minor < DebugOffsets::first_minor) return row;
  BoundedMemory memory(std::move(read));
  if (!row || !version.is_final)
    return search_python_layout(memory, symbols, main_thread,
                                row.value_or(newest_python_layout_row()));
  const auto offsets = memory.at<DebugOffsets>(symbols.runtime);
  return offsets.has_cookie() ? std::optional(published_layout(*row, offsets)) : std::nullopt;
}

std::map<int, PythonThread> PythonReader::threads(int main_thread) {
  memory_.renew_budget();
  return frames_.threads(main_thread);
}

std::optional<RankMeeting> PythonReader::read_meeting(const PythonFrame& frame) {
  if (frame.code->function != "_create_c10d_store") return std::nullopt;
  // They are hostname, port, rank and world_size.
  const std::vector<uint64_t> arguments = frames_.locals_of(frame);
  if (arguments.size() < 4) return std::nullopt;
  const PythonObjects objects(memory_, layout_);
  const auto port = objects.number_of(arguments[1]);
  const auto rank = objects.number_of(arguments[2]);
  const auto size = objects.number_of(arguments[3]);
  if (!port || !rank || !size || *rank >= *size) return std::nullopt;
  return RankMeeting{*port, *rank, *size};
}

std::optional<Stack> PythonReader::stack_of(const PythonThread& thread, StackTable& table) {
  memory_.renew_budget();
  auto frames = frames_.stack_from(thread.innermost_frame);
  meeting_ = frames && !frames->empty() ? read_meeting(frames->back()) : std::nullopt;
  if (!frames) return std::nullopt;
  awaits_.add_to(*frames);
  Stack stack;
  for (const PythonFrame& frame : *frames) {
    PythonCode& code = *frame.code;
    if (code.id == 0) code.id = table.code_id(code.file, code.function, "");
    stack.push_back({code.id, frame.line});
  }
  return stack;
}

}  // namespace jitprobe::sample
