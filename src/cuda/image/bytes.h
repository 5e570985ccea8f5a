#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

namespace jitprobe::image {

// A view of a file's bytes whose every read is checked. It remembers where in the file it lies,
// so that an error can name the offset.
class Bytes {
 public:
  Bytes() = default;
  explicit Bytes(std::string_view data, uint64_t file_offset = 0)
      : data_(data), file_offset_(file_offset) {}

  std::string_view text() const { return data_; }
  uint64_t size() const { return data_.size(); }
  uint64_t file_offset() const { return file_offset_; }

  bool holds(uint64_t offset, uint64_t length) const {
    return offset <= size() && length <= size() - offset;
  }

  // `what` names the thing that was expected there.
  Bytes part(uint64_t offset, uint64_t length, std::string_view what) const {
    if (!holds(offset, length)) fail_overrun(offset, length, what);
    return Bytes(data_.substr(offset, length), file_offset_ + offset);
  }

  Bytes from(uint64_t offset, std::string_view what) const {
    return part(offset, offset <= size() ? size() - offset : 0, what);
  }

  template <class Value>
  Value read(uint64_t offset, std::string_view what) const {
    Value value{};
    std::memcpy(&value, part(offset, sizeof value, what).data_.data(), sizeof value);
    return value;
  }

  // Up to the next NUL, or the limit on a name's length.
  std::string_view name_at(uint64_t offset, std::string_view what) const {
    constexpr size_t longest_name = 4096;
    const std::string_view rest = from(offset, what).data_.substr(0, longest_name);
    return rest.substr(0, rest.find('\0'));
  }

  // Throws Error.
  [[noreturn]] void fail(uint64_t offset, std::string_view problem) const;

 private:
  [[noreturn]] void fail_overrun(uint64_t offset, uint64_t length, std::string_view what) const;

  std::string_view data_;
  uint64_t file_offset_ = 0;
};

}  // namespace jitprobe::image
