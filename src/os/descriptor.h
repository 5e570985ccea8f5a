// os/ holds every system call that jitprobe makes outside the probe, so that the rest of the code
// sees only plain values. The headers here are implemented in linux/ and in windows/. Recording
// also needs process/ and terminal/, which only Linux has.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "support/time.h"

namespace jitprobe::os {

inline constexpr int standard_input = 0;
inline constexpr int standard_output = 1;
inline constexpr int standard_error = 2;

// Owns a file descriptor. All that this file makes close on exec.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() { reset(); }

  int get() const { return number_; }
  bool is_open() const { return number_ >= 0; }
  void reset();

 private:
  int number_ = -1;
};

struct Pipe {
  Descriptor read_end;
  Descriptor write_end;
};

Pipe make_pipe();

// Returns 0, or the errno that stopped it.
int write_all(int descriptor, std::string_view text);

// If one of these fails, the result is not open and errno says why.
Descriptor open_for_reading(const std::string& path);
Descriptor open_for_writing(const std::string& path);  // It is created or emptied.
Descriptor open_for_appending(const std::string& path);
Descriptor create_for_writing(const std::string& path, unsigned permissions);
Descriptor create_for_reading(const std::string& path, unsigned permissions);
Descriptor duplicate(int descriptor);

// These three are only for Linux. The lock lasts as long as the descriptor.
Descriptor open_and_lock(const std::string& path);
bool is_locked(int descriptor);
void close_on_exec(int descriptor);

// Returns whether it worked, and else sets errno.
bool make_empty(int descriptor);

// Appends what one read gives, up to `most` bytes. Returns how many, or nothing and sets errno.
std::optional<size_t> read_into(std::string& text, int descriptor, size_t most);

// Says of each descriptor whether it became readable in time.
std::vector<bool> wait_until_readable(std::span<const int> descriptors, Nanos limit);

}  // namespace jitprobe::os
