// Reads the few kinds of Python object that a stack leads through. Types and containers are laid
// out in CPython's public headers, and differ between builds only by the size of an object's
// header.
#pragma once

#include <string_view>
#include <unordered_map>
#include <vector>

#include "record/sample/python/layout.h"
#include "record/sample/python/memory.h"

namespace jitprobe::sample {

enum class PythonKind : uint8_t {
  other,
  coroutine,  // Or a generator of either sort.
  wrapper,    // An iterator whose first field is what it awaits.
  task,
  task_group,  // An object whose attributes hold tasks.
  list,
  set
};

class PythonObjects {
 public:
  PythonObjects(BoundedMemory& memory, const PythonLayout& layout)
      : memory_(memory), layout_(layout) {}

  std::string name_of_type(uint64_t type) const;
  // The size of its instances, without their part of varying length.
  uint64_t fixed_size_of_type(uint64_t type) const;
  // Where its instances keep the attribute of that name.
  std::optional<uint64_t> offset_of_member(uint64_t type, std::string_view name) const;

  uint64_t type_of(uint64_t object) const { return memory_.at(object + layout_.type); }
  PythonKind kind_of(uint64_t object);

  // In UTF-8.
  std::optional<std::string> text_of(uint64_t object) const;
  std::optional<std::string> bytes_of(uint64_t object) const;

  // Of an int from 0 to 2^30.
  std::optional<uint32_t> number_of(uint64_t object) const;

  // Those of a list or a set. Nothing if it is a long one.
  std::optional<std::vector<uint64_t>> items_of(uint64_t container);
  // The values of its attributes, or none if they are kept in an unusual way.
  std::vector<uint64_t> attributes_of(uint64_t instance) const;

 private:
  std::string name_at(uint64_t address) const;
  std::optional<std::vector<uint64_t>> words_at(uint64_t address, uint64_t count) const;
  std::vector<uint64_t> values_among_keys(uint64_t dictionary) const;

  BoundedMemory& memory_;
  const PythonLayout& layout_;
  std::unordered_map<uint64_t, PythonKind> kind_of_type_;
};

}  // namespace jitprobe::sample
