// The probe's access to files and pages. It uses raw system calls: the libc functions are
// cancellation points, and a target may interpose them.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "probe/common/buffer.h"

namespace jitprobe::probe {

class File {
 public:
  File(const char* path, int flags);
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  bool is_open() const { return descriptor_ >= 0; }
  int descriptor() const { return descriptor_; }

  size_t read_at(uint64_t offset, void* into, size_t size) const;
  template <class Value>
  bool read_at(uint64_t offset, Value& value) const {
    return read_at(offset, &value, sizeof value) == sizeof value;
  }
  void read_all(Buffer& out) const;

 private:
  int descriptor_;
};

int thread_id();

uintptr_t page_of(uintptr_t address);

// Writes to a page that is not writable, and leaves it with `access`. False if that is refused.
bool write_read_only(uintptr_t* place, uintptr_t value, int access);

void append_link_target(Buffer& out, const char* link);

// An absolute name for the file opened as `name`: its real path if that keeps the name
// recognisable (libcuda.so.1 is libcuda.so.580.65), else `name` below the working folder.
void append_full_path(Buffer& out, const char* name, const File& file);

// The slot of `environment` that holds the variable, or null.
char** find_variable(char** environment, std::string_view name);
std::string_view value_of(char** environment, std::string_view name);

// Each returns whether one write took all of it. The second is safe at the limit on file sizes.
bool write_whole(const File& file, std::string_view line);
bool write_without_signal(const File& file, std::string_view line);

// Creates the file if need be.
void append_line_to(const char* path, std::string_view line);

}  // namespace jitprobe::probe
