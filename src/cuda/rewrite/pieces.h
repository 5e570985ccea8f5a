// A new file as a list of pieces, most of which are views of the old one. So a library of a
// gigabyte is rewritten without a copy in memory.
#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "cuda/image/bytes.h"

namespace jitprobe::rewrite {

using image::Bytes;

constexpr uint64_t aligned_up(uint64_t value, uint64_t alignment) {
  return (value + alignment - 1) / alignment * alignment;
}

class Pieces {
 public:
  // The bytes must outlive this object and its copies.
  Pieces& refer_to(std::string_view bytes);
  Pieces& add(std::string bytes);
  Pieces& add(const Pieces& other);
  Pieces& add_zeros(uint64_t count);
  Pieces& pad_to_multiple_of(uint64_t alignment);

  template <class Value>
  Pieces& add_value(const Value& value) {
    return add(std::string(reinterpret_cast<const char*>(&value), sizeof value));
  }

  uint64_t size() const { return size_; }
  std::span<const std::string_view> views() const { return views_; }
  std::string joined() const;

 private:
  std::vector<std::string_view> views_;
  std::vector<std::shared_ptr<const std::string>> owned_;
  uint64_t size_ = 0;
};

// A file with some ranges replaced. All offsets are those of the original.
class Splices {
 public:
  explicit Splices(Bytes original) : original_(original) {}

  // A range of no bytes inserts.
  void replace(uint64_t offset, uint64_t size, Pieces content);
  void overwrite(uint64_t offset, const Pieces& content) {
    replace(offset, content.size(), content);
  }

  template <class Value>
  void overwrite_value(uint64_t offset, const Value& value) {
    overwrite(offset, Pieces().add_value(value));
  }

  // Where a byte that is not replaced ends up.
  uint64_t new_offset(uint64_t offset) const;

  // Throws Error if ranges overlap or leave the file, as only a corrupt file makes them.
  Pieces result() const;

 private:
  Bytes original_;
  std::multimap<std::pair<uint64_t, uint64_t>, Pieces> by_range_;  // Offset and size.
  std::vector<std::pair<uint64_t, uint64_t>> shifts_;  // The end of a range, and its growth.
};

}  // namespace jitprobe::rewrite
