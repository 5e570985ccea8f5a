// The files that one process has mapped, and the native stacks that run in them.
#pragma once

#include <map>

#include "os/process/cpu_samples.h"
#include "os/process/memory.h"
#include "record/sample/native_file.h"
#include "record/sample/stack_table.h"

namespace jitprobe::sample {

// All processes share these.
class NativeFiles {
 public:
  // The path is as the process sees it, and a file that has changed is read anew.
  std::shared_ptr<NativeFile> open(int pid, const std::string& path);

  // An open file would keep the target from removing its folder on NFS, so those of the program's
  // own that no process uses any more are closed.
  void close_unused();

 private:
  struct OpenFile {
    std::shared_ptr<NativeFile> file;
    bool is_installed = false;
  };

  std::map<std::tuple<uint64_t, uint64_t, Nanos>, OpenFile> files_;
};

// Appends the frames for one address, the innermost first.
void append_frames(Stack& stack, NativeFile& file, const std::string& path, uint64_t address,
                   StackTable& table);

class AddressSpace {
 public:
  AddressSpace(int pid, NativeFiles& files) : pid_(pid), files_(files) {}

  void refresh();

  // It looks in the executable, and in the libraries whose name has that prefix.
  std::optional<uint64_t> find_symbol(std::string_view name, std::string_view executable,
                                      std::string_view library_prefix);

  Stack unwind(const os::StackSnapshot& snapshot, StackTable& table);

  // Just the innermost function. Nothing in code that is in no file, or in the C library, which
  // says little about who called it; a frame without code in the interpreter.
  std::optional<StackFrame> function_at(uint64_t address, StackTable& table);

  // The large files that are mapped as data. Several are given by what their paths share, and "*".
  std::string mapped_data() const;

 private:
  struct Place {
    const std::string* path;
    NativeFile* file;
    uint64_t address;
  };

  NativeFile& file_of(const std::string& path);
  std::optional<Place> place_of(uint64_t address);
  bool may_return_from(const Place& callee, uint64_t return_address);

  int pid_;
  NativeFiles& files_;
  std::vector<os::Mapping> mappings_;
  std::map<std::string, std::shared_ptr<NativeFile>> opened_;
};

}  // namespace jitprobe::sample
