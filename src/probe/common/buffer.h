#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstring>
#include <string_view>

namespace jitprobe::probe {

// Memory from the system itself. Null if there is none.
void* map_pages(size_t size);
void unmap_pages(void* pages, size_t size);

// Whether threads may hand buffers to each other. Only the loader source has a libc of its own. The
// others call the target's memcpy, where ThreadSanitizer would see the copies but not our atomics.
inline bool may_share_buffers = false;

// Text that grows without malloc, which may not be usable yet, and without much stack, of which a
// target's thread may have little. Once memory runs out, it stays as it is and `failed` is true.
class Buffer {
 public:
  Buffer() = default;
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() { release(); }

  void append(std::string_view text) {
    char* room = reserve(text.size());
    if (room == nullptr || text.empty()) return;
    std::memcpy(room, text.data(), text.size());
    resize(size_ + text.size());
  }

  // Room for `count` more bytes, aligned for any type while the buffer is empty.
  char* reserve(size_t count) {
    if (failed_) return nullptr;
    if (size_ + count < capacity_) return data_ + size_;
    const size_t capacity = std::max((size_ + count) * 2, block_size);
    void* pages = take_pages(capacity);
    failed_ = pages == nullptr;
    if (failed_) return nullptr;
    std::memcpy(pages, data_, size_ + 1);
    release();
    data_ = static_cast<char*>(pages);
    capacity_ = capacity;
    return data_ + size_;
  }

  // `size` must lie within what was reserved.
  void resize(size_t size) {
    size_ = size;
    data_[size_] = '\0';
  }

  std::string_view view() const { return {data_, size_}; }
  const char* c_str() const { return data_; }
  bool failed() const { return failed_; }

 private:
  // Mapping and unmapping cost more than all the rest of a record, so a few blocks are kept.
  static constexpr size_t block_size = size_t{16} * 1024;
  static inline std::array<std::atomic<char*>, 4> spare_blocks{};

  static void* take_pages(size_t size) {
    for (auto& spare : spare_blocks) {
      if (char* block = size == block_size ? spare.exchange(nullptr) : nullptr) return block;
    }
    return map_pages(size);
  }

  void release() {
    if (data_ == small_.data()) return;
    const bool is_kept = may_share_buffers && capacity_ == block_size;
    for (auto& spare : spare_blocks) {
      char* none = nullptr;
      if (is_kept && spare.compare_exchange_strong(none, data_)) return;
    }
    unmap_pages(data_, capacity_);
  }

  alignas(std::max_align_t) std::array<char, 400> small_{};
  char* data_ = small_.data();
  size_t size_ = 0;
  size_t capacity_ = small_.size();
  bool failed_ = false;
};

}  // namespace jitprobe::probe
