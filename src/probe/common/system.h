// The probe's access to files, pages and its own process, which linux/ and windows/ implement.
// On Linux it uses raw system calls: the libc functions are cancellation points, and a target may
// interpose them. Paths are UTF-8 with forward slashes.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "probe/common/buffer.h"
#include "support/time.h"
#include "support/views.h"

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

// Reads this process's memory, where a bad address is only an error.
class OwnMemory {
 public:
  size_t read_at(uint64_t address, void* into, size_t size) const;

 private:
  mutable std::optional<File> file_;  // Linux shows it as one.
};

int own_pid();
int parent_pid();
int thread_id();

// The earliest moment of this program that the system tells.
Nanos time_of_own_start();

void append_own_executable(Buffer& out);

// The program that debugs this process, if one does.
void append_debugger(Buffer& out);

// The variables that this libc has now.
char** own_environment();

// The slot of `environment` that holds the variable, or null.
inline char** find_variable(char** environment, std::string_view name) {
  for (char** slot = environment; slot != nullptr && *slot != nullptr; ++slot) {
    std::string_view entry = *slot;
    if (consume(entry, name) && consume(entry, "=")) return slot;
  }
  return nullptr;
}

inline std::string_view value_of(char** environment, std::string_view name) {
  char** slot = find_variable(environment, name);
  return slot == nullptr ? std::string_view() : after(*slot, name.size() + 1);
}

// The folder in which the driver keeps its cache, if these variables give a usable one. Returns why
// that cannot be written, as cache::find_obstacle does.
int find_cache(char** environment, Buffer& folder, Buffer& obstacle);

// A path as a program passes it to the driver, or CUPTI to its client.
void append_programs_path(Buffer& out, const char* path);

// Opening a pipe could take the driver's input away.
bool is_plain_file(const char* path);

// An absolute name for the file opened as `name`: its real path if that keeps the name
// recognisable (libcuda.so.1 is libcuda.so.580.65), else `name` below the working folder.
void append_full_path(Buffer& out, const char* name, const File& file);

enum class Appended : uint8_t { written, lost, file_is_gone };

// Adds the lines to a trace in one write. `stays_full` is that trace's own, and false at first.
Appended append_records(const char* path, std::string_view lines, std::atomic<bool>& stays_full);

// Sets the flag of trace/loss_flag.h.
void flag_loss(const char* path);

// Creates the file if need be.
void append_line_to(const char* path, std::string_view line);

// The rest is only for Linux.

uintptr_t page_of(uintptr_t address);

// Writes to a page that is not writable, and leaves it with `access`. False if that is refused.
bool write_read_only(uintptr_t* place, uintptr_t value, int access);

void append_link_target(Buffer& out, const char* link);

// Each returns whether one write took all of it. The second is safe at the limit on file sizes.
bool write_whole(const File& file, std::string_view line);
bool write_without_signal(const File& file, std::string_view line);

// Adds the item and a zero byte to a file that is smaller than `largest`. False if it takes no
// more.
bool append_item(const char* path, const Buffer& item, uint64_t largest);

// Lets a process that is no ancestor read this one.
void allow_sampler(long pid);

// `ulimit -v` and `ulimit -l` in bytes, or zero.
uint64_t address_limit();
uint64_t memlock_limit();

}  // namespace jitprobe::probe
