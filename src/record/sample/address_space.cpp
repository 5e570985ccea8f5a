#include "record/sample/address_space.h"

#include <cstring>

#include "support/installed_code.h"
#include "support/text.h"

namespace jitprobe::sample {
namespace {

std::optional<uint64_t> word_in(const os::StackSnapshot& snapshot, uint64_t address) {
  const uint64_t offset = address - snapshot.stack_pointer;
  uint64_t word = 0;
  if (offset >= snapshot.stack.size() || snapshot.stack.size() - offset < sizeof word)
    return std::nullopt;
  std::memcpy(&word, &snapshot.stack[offset], sizeof word);
  return word;
}

bool is_interpreter(const std::string& path) {
  return base_name(path).starts_with("python") || base_name(path).starts_with("libpython");
}

}  // namespace

void append_frames(Stack& stack, NativeFile& file, const std::string& path, uint64_t address,
                   StackTable& table) {
  const auto lines = is_installed_code(path) ? std::vector<SourceLine>() : file.lines_at(address);
  for (const SourceLine& line : lines)
    stack.push_back({table.code_id(line.file, line.function, path), line.line});
  if (!lines.empty()) return;
  const Function* function = file.function_at(address);
  stack.push_back({table.code_id("", function == nullptr ? "" : function->name, path)});
}

void AddressSpace::refresh() { mappings_ = os::file_mappings_of(pid_); }

NativeFile* AddressSpace::file_of(const std::string& path) {
  NativeFile*& file = files_by_path_[path];
  if (file == nullptr) file = files_.find(pid_, path);
  return file;
}

std::optional<uint64_t> AddressSpace::find_symbol(std::string_view name,
                                                  std::string_view executable,
                                                  std::string_view library_prefix) {
  // An executable may hold a copy of a library's variable, and then that one is in use.
  for (const bool in_executable : {true, false}) {
    for (const os::Mapping& mapping : mappings_) {
      if (mapping.file_offset != 0 ||
          !(in_executable ? mapping.path == executable
                          : base_name(mapping.path).starts_with(library_prefix)))
        continue;
      NativeFile* file = file_of(mapping.path);
      if (file == nullptr) return std::nullopt;
      const auto start = file->address_of_offset(0);
      const auto address = file->exported_address(name);
      if (start && address) return mapping.begin - *start + *address;
    }
  }
  return std::nullopt;
}

std::optional<AddressSpace::Place> AddressSpace::place_of(uint64_t address) {
  const auto mapping = std::ranges::upper_bound(mappings_, address, {}, &os::Mapping::end);
  if (mapping == mappings_.end() || mapping->begin > address || !mapping->is_executable)
    return std::nullopt;
  NativeFile* file = file_of(mapping->path);
  if (file == nullptr) return std::nullopt;
  const auto own = file->address_of_offset(address - mapping->begin + mapping->file_offset);
  return Place{&mapping->path, file, own.value_or(0)};
}

// Whether a word on the stack follows a call that can have led to `callee`, on x86-64.
bool AddressSpace::may_return_from(const Place& callee, uint64_t return_address) {
  const auto caller = place_of(return_address);
  const auto code =
      caller ? os::read_value<std::array<uint8_t, 7>>(pid_, return_address - 7) : std::nullopt;
  if (!caller || !code) return false;
  if ((*code)[2] == 0xE8) {
    int32_t distance = 0;
    std::memcpy(&distance, &(*code)[3], sizeof distance);
    const auto* target =
        caller->file->function_at(caller->address + static_cast<uint64_t>(int64_t{distance}));
    return target == nullptr || target == callee.file->function_at(callee.address);
  }
  return std::ranges::any_of(std::array<size_t, 4>{0, 1, 4, 5}, [&code](size_t at) {
    return (*code)[at] == 0xFF && ((*code)[at + 1] & 0x38U) == 0x10;
  });
}

std::vector<AddressSpace::Place> AddressSpace::walk(const os::StackSnapshot& snapshot,
                                                    bool (*is_last)(const std::string& path)) {
  constexpr size_t deepest = 128;
  std::vector<Place> places;
  uint64_t address = snapshot.program_counter;
  uint64_t stack_pointer = snapshot.stack_pointer;
  std::optional<uint64_t> frame_pointer = snapshot.frame_pointer;
  while (places.size() < deepest) {
    const auto place = place_of(address);
    if (!place) break;
    places.push_back(*place);
    if (is_last(*place->path)) break;
    const auto rule = place->file->unwind_rule_at(place->address);
    if (!rule) break;
    // /proc does not give the frame pointer. It points at its own saved value, below the return
    // address.
    for (uint64_t at = stack_pointer; rule->is_from_frame_pointer && !frame_pointer; at += 8) {
      const auto candidate = word_in(snapshot, at + 8);
      if (!candidate) break;
      if (may_return_from(*place, *candidate)) frame_pointer = at;
    }
    stack_pointer = (rule->is_from_frame_pointer ? frame_pointer.value_or(0) : stack_pointer) +
                    static_cast<uint64_t>(rule->frame_offset);
    const auto saved = [&](int64_t offset) {
      return word_in(snapshot, stack_pointer + static_cast<uint64_t>(offset));
    };
    if (rule->saved_frame_pointer) frame_pointer = saved(*rule->saved_frame_pointer);
    address = saved(rule->return_address).value_or(0) - 1;  // Within the call.
  }
  return places;
}

Stack AddressSpace::unwind(const os::StackSnapshot& snapshot, StackTable& table) {
  Stack stack;
  for (const Place& place : walk(snapshot, [](const std::string& /*path*/) { return false; }))
    append_frames(stack, *place.file, *place.path, place.address, table);
  std::ranges::reverse(stack);
  return stack;
}

std::optional<Stack> AddressSpace::frames_below_python(const os::StackSnapshot& snapshot,
                                                       bool unwinds, StackTable& table) {
  const auto is_any = [](const std::string& /*path*/) { return true; };
  std::vector<Place> places = walk(snapshot, unwinds ? is_interpreter : +is_any);
  places.erase(places.begin(), std::ranges::find_if(places, [](const Place& place) {
                 return !base_name(*place.path).starts_with("libc.so");
               }));
  if (places.empty()) return std::nullopt;
  Stack stack;
  for (size_t index = places.size(); index-- > 0;) {
    const Place& place = places[index];
    // Where the snapshot ends inside a library, that library's entry is unknown.
    const bool is_entry = index + 1 < places.size() && places[index + 1].file != place.file;
    const bool is_leaf_or_caller = index == 0 || places[index - 1].file != place.file;
    // The interpreter's own functions change with every sample, and the Python stack says more.
    if (is_interpreter(*place.path) || !(is_entry || is_leaf_or_caller)) continue;
    const Function* function = place.file->function_at(place.address);
    stack.push_back({table.code_id("", function == nullptr ? "" : function->name, *place.path)});
  }
  return stack;
}

}  // namespace jitprobe::sample
