#include "record/sample/python_reader.h"

#include <cstring>

#include "os/process/memory.h"
#include "record/sample/python_lines.h"
#include "support/text.h"

namespace jitprobe::sample {
namespace {

// The start of a structure, fetched in one read.
class RemoteStructure {
 public:
  RemoteStructure(int pid, uint64_t address)
      : size_(os::read_memory(pid, address, bytes_.data(), bytes_.size())) {}

  // Zero if it could not be read.
  template <class Value = uint64_t>
  Value at(uint64_t offset) const {
    Value value{};
    if (offset < size_ && sizeof value <= size_ - offset)
      std::memcpy(&value, &bytes_[offset], sizeof value);
    return value;
  }

 private:
  std::array<char, 256> bytes_{};
  size_t size_;
};

// Where glibc's struct pthread has the kernel's id of the thread.
#if defined(__x86_64__)
constexpr uint64_t id_in_pthread = 0x2D0;
#else
constexpr uint64_t id_in_pthread = 0xD0;
#endif

}  // namespace

uint64_t PythonReader::word_at(uint64_t address) const {
  return os::read_value<uint64_t>(pid_, address).value_or(0);
}

std::map<int, PythonThread> PythonReader::threads(int main_thread) const {
  std::map<int, PythonThread> threads;
  int budget = 4096;
  for (uint64_t interpreter = word_at(runtime_ + layout_.first_interpreter);
       interpreter != 0 && budget-- > 0;
       interpreter = word_at(interpreter + layout_.next_interpreter)) {
    const bool is_collecting =
        os::read_value<int>(pid_, interpreter + layout_.collector + layout_.is_collecting) == 1;
    for (uint64_t address = word_at(interpreter + layout_.first_thread);
         address != 0 && budget-- > 0;) {
      const RemoteStructure state(pid_, address);
      uint64_t id = state.at(layout_.thread_id);
      uint64_t frame = state.at(layout_.frame);
      if (layout_.minor < 11) id = word_at(id + id_in_pthread);
      if (layout_.minor == 11 || layout_.minor == 12)
        frame = word_at(frame + layout_.frame_in_cframe);
      if (frame != 0) threads.try_emplace(static_cast<int>(id), PythonThread{frame, is_collecting});
      address = state.at(layout_.next_thread);
      // After a fork, early releases of 3.11 keep the parent's id for the oldest thread.
      if (address == 0 && frame != 0 && layout_.minor == 11)
        threads.try_emplace(main_thread, PythonThread{frame, is_collecting});
    }
  }
  return threads;
}

std::optional<std::string> PythonReader::text_at(uint64_t address) const {
  constexpr uint64_t longest = 4096;
  const RemoteStructure text(pid_, address);
  // The bit fields `kind`, `compact` and `ascii` follow `interned`.
  const unsigned interned_bits = layout_.is_free_threaded && layout_.minor >= 14 ? 8 : 2;
  const uint32_t state = text.at<uint32_t>(layout_.text_state) >> interned_bits;
  const uint64_t width = state & 7U;
  const uint64_t length = text.at(layout_.text_length);
  if ((state & 8U) == 0 || (width != 1 && width != 2 && width != 4) || length > longest)
    return std::nullopt;
  if ((state & 16U) != 0) return os::read_memory(pid_, address + layout_.ascii_data, length);

  const uint64_t further_fields = layout_.minor < 12 ? 24 : 16;  // Of PyCompactUnicodeObject.
  const std::string units =
      os::read_memory(pid_, address + layout_.ascii_data + further_fields, length * width);
  std::string bytes;
  for (size_t at = 0; at + width <= units.size(); at += width) {
    char32_t point = 0;
    std::memcpy(&point, &units[at], width);
    // Python keeps the bytes of a file's name that are not UTF-8 as lone surrogates.
    const bool is_raw_byte = point >= 0xDC80 && point <= 0xDCFF;
    bytes += is_raw_byte ? std::string(1, static_cast<char>(point)) : utf8_of(point);
  }
  return bytes;
}

const PythonReader::CodeObject* PythonReader::code_at(uint64_t address, StackTable& table) {
  constexpr uint64_t longest_table = uint64_t{4} << 20U;
  const RemoteStructure object(pid_, address);
  if (object.at(layout_.type) != code_type_) return nullptr;
  const uint64_t lines = object.at(layout_.line_table);
  const std::array<uint64_t, 4> identity{object.at(layout_.file), object.at(layout_.function),
                                         lines, object.at<uint32_t>(layout_.first_line)};
  CodeObject& known = code_objects_[address];
  if (known.identity == identity) return &known;
  const auto file = text_at(identity[0]);
  const auto function = text_at(identity[1]);
  const uint64_t size = word_at(lines + layout_.bytes_size);
  if (!file || !function || size > longest_table) return nullptr;
  known = {identity, table.code_id(*file, *function, ""),
           os::read_memory(pid_, lines + layout_.bytes_data, size)};
  return &known;
}

std::optional<Stack> PythonReader::stack_of(const PythonThread& thread, StackTable& table) {
  constexpr int deepest = 2000;
  constexpr uint8_t first_owner_without_code = 3;  // The interpreter's own entry frames.
  constexpr uint64_t tag_bits = 3;                 // Of a _PyStackRef.
  Stack stack;
  uint64_t address = thread.innermost_frame;
  for (int depth = 0; address != 0 && depth < deepest; ++depth) {
    const RemoteStructure frame(pid_, address);
    address = frame.at(layout_.caller);
    if (layout_.minor >= 12 && frame.at<uint8_t>(layout_.owner) >= first_owner_without_code)
      continue;
    const uint64_t code_address = frame.at(layout_.code) & ~tag_bits;
    const CodeObject* code = code_at(code_address, table);
    if (code == nullptr) return std::nullopt;
    const int64_t offset =
        layout_.minor >= 11
            ? static_cast<int64_t>(frame.at(layout_.instruction) - code_address - layout_.bytecode)
            : int64_t{frame.at<int>(layout_.instruction)} * (layout_.minor == 10 ? 2 : 1);
    // A frame that has not started points just before its first instruction.
    const auto start = static_cast<uint64_t>(offset < 0 && offset >= -2 ? 0 : offset);
    stack.push_back({code->code, python_line_at(layout_.minor, code->line_table,
                                                static_cast<int>(code->identity[3]), start)});
  }
  std::ranges::reverse(stack);
  return stack;
}

}  // namespace jitprobe::sample
